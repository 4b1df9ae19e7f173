"""The views. To add one, write its module and list it here."""

from handfit.app.views import (
    answers,
    chance,
    data,
    error,
    figure,
    fit,
    groups,
    models,
    reading,
    report,
    residuals,
    split,
)

VIEWS = (
    fit.VIEW,
    residuals.VIEW,
    error.VIEW,
    split.VIEW,
    report.VIEW,
    data.VIEW,
    models.VIEW,
    chance.VIEW,
    groups.VIEW,
    answers.VIEW,
    reading.VIEW,
    figure.VIEW,
)
