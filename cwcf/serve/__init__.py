"""Any model as a web service, which keeps no case and logs no value."""
