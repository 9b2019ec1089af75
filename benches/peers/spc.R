# Times the MEWMA limits and CUSUM run lengths of R's spc package.
source("harness.R")

h <- request$options$h
work <- switch(request$job,
  mewma = function() spc::mewma.crit(0.1, 200, request$options$dim),
  cusum = function() spc::xcusum.arl(2 / h, h, 0, hs = h / 2, sided = "one")
)
invisible(loadNamespace("spc"))
measure("R spc", work, identity)
