# Time iAFM with item effects: Rscript mixed.R STEPS_CSV lme4|glmmTMB
# lme4 runs with its quickest full setting. Reading the file is not timed.
given <- commandArgs(TRUE)
suppressMessages(library(given[2], character.only = TRUE))
steps <- read.csv(given[1], colClasses = c(student = "factor", kc = "factor", item = "factor"))
model <- y ~ t + (t | student) + (t | kc) + (1 | item)
seconds <- system.time(fit <- suppressWarnings(suppressMessages(
  if (given[2] == "lme4") {
    glmer(model, steps, binomial, control = glmerControl("nloptwrap", calc.derivs = FALSE))
  } else {
    glmmTMB(model, steps, binomial, se = FALSE)
  }
)))[["elapsed"]]
objective <- if (given[2] == "lme4") -logLik(fit) else fit$fit$objective
cat(sprintf('{"seconds": %f, "objective": %f}\n', seconds, objective))
