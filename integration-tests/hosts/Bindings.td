include "tl/TLOps.td"
