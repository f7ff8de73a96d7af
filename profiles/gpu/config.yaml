# One machine's GPUs. Each job leases as many as its model needs, and sees no others.
# With no GPU in sight the run stops, where `device: auto` would go on with the CPUs.
config:
  device: cuda
