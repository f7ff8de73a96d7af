# Which registrations a plain run covers, and machine matters. Nothing here can change a claim.
registrations:
  - rope
  - rope-transfer
  - kernels
  - bridge
  - polysemy
  - register
  - register-v3
  - frontier

# A torch device, or auto for a GPU where there is one.
device: auto
