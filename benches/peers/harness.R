# The R side of the comparison: reads a job, times peers, reports their answers.

request_folder <- commandArgs(trailingOnly = TRUE)[1]

# request$job and request$options
request <- jsonlite::fromJSON(file.path(request_folder, "request.json"))

request_array <- function(name) {
  path <- file.path(request_folder, paste0(name, ".f64"))
  readBin(path, "double", n = file.size(path) / 8, endian = "little")
}

# Reports the best time of work(). Use `once` for slow work.
measure <- function(name, work, answer, once = FALSE) {
  now <- function() as.numeric(Sys.time())
  start <- now()
  output <- work()
  best <- now() - start
  batches <- 0
  while (!once && (batches < 2 || now() - start < 0.15)) {
    repeats <- ceiling(1e-3 / max(best, 1e-6))
    batch <- now()
    for (i in seq_len(repeats)) work()
    best <- min(best, (now() - batch) / repeats)
    batches <- batches + 1
  }
  result <- list(name = name, seconds = best, answer = I(as.numeric(answer(output))))
  line <- jsonlite::toJSON(result, auto_unbox = TRUE, digits = I(17), na = "null")
  write(line, file.path(request_folder, "results.jsonl"), append = TRUE)
}
