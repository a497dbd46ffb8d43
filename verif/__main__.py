import sys

from verif.cli import main

sys.exit(main())
