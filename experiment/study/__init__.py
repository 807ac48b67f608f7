"""Studies: arms times seeds are planned, trained here or on a cluster, summarised and compared."""
