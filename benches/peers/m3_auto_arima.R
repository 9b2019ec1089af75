# R's auto.arima on M3: every yearly and "other" series, and an even sample of the slow frequencies.
# Usage: Rscript m3_auto_arima.R m3.json > m3_auto_arima.csv
suppressMessages(library(forecast))
all <- jsonlite::fromJSON(commandArgs(TRUE)[1], simplifyDataFrame = FALSE)
stride <- c(yearly = 1, other = 1, quarterly = 3, monthly = 12)
cat("name,order,mase\n")
for (frequency in names(stride)) {
  group <- Filter(function(s) s$frequency == frequency, all)
  for (s in group[seq(1, length(group), by = stride[[frequency]])]) {
    fit <- auto.arima(ts(s$train, frequency = s$period))
    error <- mean(abs(s$test - forecast(fit, h = length(s$test))$mean))
    order <- paste(c(fit$arma[c(1, 6, 2, 3, 7, 4)], if (any(names(coef(fit)) %in% c("intercept", "drift"))) "c"), collapse = "")
    cat(sprintf("%s,%s,%.5f\n", s$name, order, error / mean(abs(diff(s$train, lag = s$period)))))
  }
}
