# Time R's tetrachorics, rules and costliest features on one matrix: Rscript rules.R FILE
suppressMessages({library(sirt); library(psych); library(nFactors)})
answers <- as.matrix(read.csv(commandArgs(TRUE)[1]))
people <- nrow(answers)
seconds <- system.time(suppressWarnings(suppressMessages(capture.output({
  r <- tetrachoric2(answers, method = "Bo", progress = FALSE)$rho
  values <- eigen(r, only.values = TRUE)$values
  noise <- parallel(subject = people, var = ncol(r), rep = 100, quantile = 0.95)$eigen$qevpea
  nScree(x = values, aparallel = noise)
  vss(r, n.obs = people, plot = FALSE)
  c(mean(smc(r)), KMO(r)$MSA, det(r), norm(r, "2"))
}))))[["elapsed"]]
cat(sprintf('{"seconds": %f}\n', seconds))
