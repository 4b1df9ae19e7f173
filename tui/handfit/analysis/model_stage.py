"""The second stage of an analysis: the groups, their rows and their models, up to the point of fitting."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, partial

from handfit.analysis.cache import (
    KEY_ROWS,
    Key,
    Work,
    cached,
    done,
    if_ready,
    refusal,
    unless_refused,
)
from handfit.analysis.inputs.binding import Binding, bind
from handfit.analysis.inputs.given_values import (
    check_parameters,
    name_and_group,
    refuse_broken_limits,
    refuse_unknown_groups,
    values_in,
)
from handfit.analysis.inputs.quantities import schema_of
from handfit.analysis.inputs.sources import stamp_of
from handfit.analysis.rows.row_groups import Group, Groups, find_groups, fits_controls
from handfit.analysis.rows.selection import Rows
from handfit.analysis.table_stage import TableStage
from handfit.errors import InputError
from handfit.fitting import Objective
from handfit.model import Model, parse_model
from handfit.model.systems.experiments import over_experiments
from handfit.model.tree import label_of

QUICK_GROUPS = 12


class ModelStage(TableStage):
    # What results depend on

    @cached_property
    def all_rows_key(self) -> Hashable:
        grouping = replace(self.setup.grouping, shared=None, scatter="")
        setup = replace(self.setup.unsteered(), fixed=(), fixed_before_split=(), grouping=grouping)
        controls = self.setup.grouping.shared and if_ready(
            lambda: fits_controls(self.typed_model, self.setup)
        )
        return Key(self.table_key, setup, self.fold, stamp_of(setup.test_file), bool(controls))

    @cached_property
    def rows_key(self) -> Hashable:
        return Key(self.all_rows_key, self.workspace.look.group)

    @cached_property
    def all_fits_key(self) -> Hashable:
        """Stands for the problem, without keeping its rows alive in the cache."""
        return Key(self.all_rows_key, replace(self.setup, fixed_before_split=()))

    @cached_property
    def fit_key(self) -> Hashable:
        return Key(self.all_fits_key, self.workspace.look.group)

    # The groups and their rows

    @property
    def is_grouped(self) -> bool:
        """Whether the groups have names to show. It is for layout: no number depends on it."""
        return bool(self.by or self.setup.grouping.columns or self.has_responses)

    @cached_property
    def has_responses(self) -> bool:
        """Whether the model is a system of several curves, whose responses are groups."""
        return ";" in self.setup.model and bool(if_ready(lambda: self.first_binding.model.has_responses))

    @cached_property
    @cached("reading the formula", "all_rows_key", keep=32)
    def first_binding(self) -> Work[Binding]:
        """Among several y, that of the first."""
        table = self.table
        return Work(lambda _: bind(table, self.setup, self.dataset))

    @cached_property
    def binding(self) -> Binding:
        grouping = self.setup.grouping
        differs = grouping.columns or grouping.formulas or self.has_responses
        return self.group.binding if differs and not refusal(lambda: self.groups) else self.first_binding

    @cached_property
    @cached("choosing rows", "all_rows_key", keep=3)  # each may hold copies of the columns
    def groups(self) -> Work[Groups]:
        path, binding = self.setup.test_file, self.first_binding
        test_table = self.other_table(path, binding.columns, is_test=True) if path else None
        setup = replace(self.setup, where="") if self.workspace.steps.bins else self.setup  # it came first
        find = partial(find_groups, self.table, binding, setup, self.by, test_table, self.fold)
        may_be_many = len(setup.grouping.columns) > QUICK_GROUPS or (self.by and len(self.table) > KEY_ROWS)
        return Work(find, self.large or bool(may_be_many))

    @property
    def group(self) -> Group:
        return self.groups.named(self.workspace.look.group)

    @property
    def all_rows(self) -> dict[str, Rows]:
        """Of each group that has any. If none has, it says why."""
        return self.groups.usable or {"": self.rows}

    @cached_property
    def rows(self) -> Rows:
        return unless_refused(self.group.rows)

    # The model

    @property
    @cached("reading the formula", "table_key", "setup.model", "setup.presets")
    def typed_model(self) -> Work[Model]:
        """Before its names are tied to columns, which may be yet to be chosen."""
        return done(parse_model(self.setup.model, schema_of(self.table), self.setup.presets))

    @cached_property
    def model(self) -> Model:
        model = self.binding.model
        if model.has_responses or model.group_limits:
            return self.models.get(self.group.name, model)
        return self.rows.model if model.text_variables else model

    @property
    @cached("reading the formula", "all_rows_key", "setup.grouping.shared", keep=32)
    def models(self) -> Work[dict[str, Model]]:
        """Of each group that has rows."""
        groups = self.groups
        refuse_unknown_groups((each.group for each in self.first_binding.model.group_limits), groups.names)
        models = {name: rows.model for name, rows in self.all_rows.items()}
        if len(self.experiments) > 1:
            shared = self.setup.grouping.shared or ()
            whole = over_experiments(next(iter(models.values())), self.experiments, shared)
            models = {
                name: whole.of_response(each.response_name, groups.named(name).experiment)
                for name, each in models.items()
            }
        return done({name: each.in_group(name) for name, each in models.items()})

    @property
    def experiments(self) -> list[str]:
        """The sets of a system's responses. They share the parameters that the user chose, as groups do."""
        names = self.groups.usable if self.has_responses else ()
        return list(dict.fromkeys(self.groups.named(name).experiment for name in names))

    @cached_property
    def fixed(self) -> dict[str, float]:
        """In the group that is looked at."""
        return self._fixed_in(self.model, self.group.name if self._named_groups else "")

    @cached_property
    def _named_groups(self) -> list[str]:
        """Those that have a fixed value or a start of their own."""
        model = self.first_binding.model
        check_parameters(model, [name_and_group(label, model)[0] for label, _ in self.setup.fixed])
        given = (*self.setup.fixed, *self.setup.start)
        named = [group for label, _ in given if (group := name_and_group(label, model)[1])]
        refuse_unknown_groups(named, self.groups.names if named else ())
        return named

    def _fixed_in(self, model: Model, group: str) -> dict[str, float]:
        fixed = values_in({self.in_system(label): value for label, value in self.setup.fixed}, model, group)
        refuse_broken_limits(model, fixed)
        return fixed

    def in_system(self, label: str) -> str:
        """`km[met]` is plain `km` if no other response depends on it, since none of those could fit it."""
        name, group = name_and_group(label, self.first_binding.model)
        if not (self.has_responses and group and (model := self.models.get(group)) and model.system):
            return label
        users, is_own = model.system.responses_using(name), name in model.system.own
        plain = label_of(name, model.experiment if is_own else "")
        if users == [model.response_name] and (is_own or len(self.experiments) == 1):
            return plain
        if is_own:
            raise InputError(f"The responses of {model.experiment} share {name}. Write {plain}, not {label}.")
        return label

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.parameters if name not in self.fixed)

    @property
    def is_pooled(self) -> bool:
        """Whether the groups are one fit. A quantity that compares groups needs that."""
        grouping = self.setup.grouping
        is_asked = grouping.shared is not None or bool(grouping.scatter or self.first_binding.model.contrasts)
        return self.has_responses or (is_asked and self.is_grouped)

    @property
    def has_own_scatters(self) -> bool:
        """Whether each group of one fit has a scatter of its own. Responses may differ in their units."""
        scatter = self.setup.grouping.scatter
        return self.is_pooled and (scatter == "each" if scatter else self.has_responses)

    @cached_property
    def shared(self) -> frozenset[str]:
        """Of the free parameters of the group that is looked at."""
        return self._to_share.intersection(self.free)

    @property
    def _to_share(self) -> frozenset[str]:
        names = self.model.parameters if self.has_responses else self.setup.grouping.shared
        return frozenset(names if names and self.is_pooled else ())

    @cached_property
    @cached("reading the formula", "rows_key")
    def nonlinear(self) -> Work[tuple[str, ...]]:
        """The parameters that the model is not linear in, such as a rate or a frequency."""
        return done(tuple(name for name in self.model.parameters if not self.model.is_linear([name])))

    @cached_property
    @cached("reading the formula", "fit_key", keep=32)
    def linear(self) -> Work[bool]:
        return done(self.model.is_linear(self.free))

    @property
    def objective(self) -> Objective:
        """As chosen, and as readings beyond a limit need it. That of `group_problem` measures a curve."""
        groups = if_ready(lambda: self.groups.usable) or {}
        return next((each.objective for each in groups.values()), self.setup.objective)
