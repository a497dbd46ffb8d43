# Copy this to .github/workflows/verif.yml in a repository that has a verif.toml.
name: verif

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write # to mark faulty lines in a pull request

jobs:
  prove:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      # requirements.txt pins verif: verif[solvers] @ git+URL@COMMIT
      - run: pip install -r requirements.txt

      # Any earlier cache will do, since verif checks each entry against the files.
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ~/.cache/verif
          key: verif-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: verif-${{ matrix.shard }}-

      - name: Prove
        run: >-
          verif prove --shard "$SHARD" --markdown "$GITHUB_STEP_SUMMARY"
          --junit reports/junit.xml --sarif reports/verif.sarif --html reports/index.html

      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: ~/.cache/verif
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() && hashFiles('reports/verif.sarif') != '' }}
        with:
          sarif_file: reports/verif.sarif
          category: verif-${{ matrix.shard }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: verif-reports-${{ matrix.shard }}
          path: reports/
