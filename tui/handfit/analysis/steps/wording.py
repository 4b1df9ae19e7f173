"""Steps as they are typed, and in words."""

from handfit.workspace import StackStep


def stack_text(step: StackStep) -> str:
    is_plain = step.name == StackStep.name and "=" not in step.columns
    return step.columns if is_plain else f"{step.name}={step.columns}"
