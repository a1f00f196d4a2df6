from goldnote.cli import main

main()
