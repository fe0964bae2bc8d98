import sys

from cwcf.cli import main

sys.exit(main())
