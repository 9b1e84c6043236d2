"""asv's repository and environment classes, sweeps, and the site."""
