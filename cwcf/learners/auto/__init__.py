"""The default method: it fits several candidates, and chooses one."""
