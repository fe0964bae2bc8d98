"""Methods that choose what to buy, one file each."""
