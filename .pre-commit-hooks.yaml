- id: verif-check
  name: verif check
  description: Assembles each changed source file and checks the ISA's static rules.
  entry: verif check
  language: python
  files: \.S$
  exclude: \.h\.S$
  require_serial: true

- id: verif-prove
  name: verif prove
  description: Proves the specs that verif.toml selects. Proofs that the commit does not touch come from the cache.
  entry: verif prove
  language: python
  always_run: true
  pass_filenames: false
