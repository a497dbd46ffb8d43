"""The built-in specs, a file for each family of codelets."""

import os

BUILT_IN = __path__[0]
BUNDLED = os.path.join(BUILT_IN, "codelets")  # verif's own codelets for some of them
