#!/usr/bin/env python
from goldnote.cli import main

if __name__ == "__main__":
    main()
