"""What a command line did, from its words, its exit status and its output. No I/O."""
