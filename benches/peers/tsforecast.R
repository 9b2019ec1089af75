# Times R's ARIMA fits, and reports their log-likelihoods.
source("harness.R")

series <- asplit(matrix(request_array("y"), ncol = request$options$series), 2)
order <- request$options$order
fit <- function(y) arima(as.numeric(y), order[1:3], list(order = order[4:6], period = order[7]), method = "ML")$loglik
measure("R", function() suppressWarnings(sapply(series, fit)), identity)
