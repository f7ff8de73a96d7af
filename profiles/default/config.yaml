cores: all
# claimlock takes a lock of its own, which a killed run cannot leave behind.
nolock: true
rerun-incomplete: true
max-checksum-file-size: 1GB
scheduler: greedy
quiet: [rules, progress, host, reason]
