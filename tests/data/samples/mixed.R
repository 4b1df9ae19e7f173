# Writes mixed.RData, with invented data. Run with Rscript in this folder.
d <- data.frame(x = 1:4, y = c(1, 3, NA, 5))
d$grade <- factor(c("low", "high", NA, "mid"), levels = c("low", "mid", "high", "unused"))
d$batch <- factor(c(10, 2, 2, 10))
d$z <- scale(d$y)
# 5, -7, NA and 2^32 as the package bit64 stores them: the low and high halves of each.
halves <- c(5L, 0L, -7L, -1L, 0L, NA, 0L, 1L)
bits <- readBin(writeBin(halves, raw(), endian = "little"), "double", 4, endian = "little")
d$big <- structure(bits, class = "integer64")
d$day <- as.Date("2024-03-01") + 0:3
double <- compiler::cmpfun(function(x) 2 * x)
generic <- mean
model <- glm(y ~ x, data = d[1:2])
bytes <- as.raw(1:3)
series <- ts(1:8, start = 2000, frequency = 4)
grid <- cbind(a = 1:2, b = 3:4)
save(double, generic, model, bytes, series, grid, d, file = "mixed.RData", compress = "xz")

# Writes awkward.RData: a list of data frames beside a function that makes a function.
run <- data.frame(x = 5:1, y = c(2, 4, 6, 8, 9))
run$when <- strptime(c(paste0("2024-03-01 10:0", 0:3, ":30"), NA), "%Y-%m-%d %H:%M:%S", tz = "UTC")
run$until <- structure(c(0, 1, Inf, 3, 4), class = "Date")
run$note <- factor(c("b", "", NA, "a", "b"), exclude = NULL)
runs <- list(run, short = run[1:2, 1:2])
maker <- compiler::cmpfun(eval(bquote(function(x) .(compiler::cmpfun(function(y) y + 1))(x))))
package <- as.environment("package:stats")
suppressWarnings(save(maker, package, runs, file = "awkward.RData", compress = "xz"))
