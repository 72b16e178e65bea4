# libdeflate inflates only whole entries; zlib can stop after the first bytes.
MODULES += zlib
