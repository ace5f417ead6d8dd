from wid_stream.cli import main

main()
