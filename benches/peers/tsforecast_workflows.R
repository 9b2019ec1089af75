# Times R's Box-Cox forecasts and subset fits.
source("harness.R")

y <- ts(request_array("y"), frequency = 12)
if (request$job == "box_cox_forecast") {
  suppressMessages(library(forecast))
  work <- function() forecast(Arima(y, c(0, 1, 1), c(0, 1, 1), lambda = "auto"), 12, level = 95, biasadj = TRUE)
  measure("R", work, function(ahead) ahead$mean)
} else {
  fixed <- c(NA, rep(0, 5), NA, 0, 0, 0, NA, NA)
  measure("R", function() arima(y, c(7, 0, 4), fixed = fixed, transform.pars = FALSE)$loglik, identity)
}
