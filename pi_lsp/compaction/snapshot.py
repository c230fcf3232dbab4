"""A session with its settings and model, at one moment."""

from msgspec.structs import replace

from pi_lsp.engine.given import Given
from pi_lsp.engine.prices import Prices
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.models.model import GUESSED_WINDOW, Model
from pi_lsp.session.branch import Branch
from pi_lsp.session.choices import thinking_level_of
from pi_lsp.session.secrets import Keys
from pi_lsp.settings.schema import Settings
from pi_lsp.tokens import vocabulary
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.view import View

# The estimate can be a quarter out, and this much of that is 2% of the threshold.
_ROUGH_SHARE = 0.08


class Snapshot(Given, frozen=True):
    """What the engine is given, and what that was worked out from."""

    settings: Settings
    model: Model | None

    def sized_for(self, reader: Model) -> "Snapshot":
        """The same with the budgets of another model."""
        return replace(self, budgets=self.settings.budgets(reader.ref, reader.context_window).fitted())

    @property
    def is_rough(self) -> bool:
        """Whether so much of the meter's figure is estimated that counting it could change a decision."""
        return self.meter.method == "estimate" and self.meter.unbilled > _ROUGH_SHARE * self.budgets.threshold

    @property
    def prices(self) -> Prices:
        return prices_of(self.model)

    @property
    def thinking_level(self) -> str:
        return thinking_level_of(self.view.branch) or self.settings.default_thinking_level


def prices_of(model: Model | None) -> Prices:
    """The model's prices, or the usual proportions if they are not known. With no cache, every token costs the same."""
    if model is None or not (rates := model.rates).input:
        return Prices()
    fresh = rates.input
    return Prices(
        (rates.cache_read or fresh) / fresh,
        (rates.cache_write or fresh) / fresh,
        (rates.output or 0) / fresh,
        fresh / 1e6,
    )


class Snapshots:
    """Builds one session's snapshots. While nothing changes it gives the same one, with all that it has measured."""

    def __init__(self, traits_of: TraitsOf, keys: Keys) -> None:
        self._keys = keys
        self._traits_of = traits_of
        self._view: View | None = None
        self._last: tuple[object, Snapshot] | None = None

    def view_of(self, branch: Branch) -> View:
        view = self._view
        if view is None or (view.log, view.branch.leaf) != (branch.log, branch.leaf):
            view = self._view = View(branch)
        return view

    def of(self, branch: Branch, settings: Settings, model: Model | None, overhead_text: str) -> Snapshot:
        """`overhead_text` is the system prompt and the tools that go with the view."""
        view, has_vocabulary = self.view_of(branch), vocabulary.is_loaded()
        basis = (view, has_vocabulary, settings, model, overhead_text)
        if self._last is None or self._last[0] != basis:
            window = model.context_window if model else GUESSED_WINDOW
            if settings.language_server.match_pi:
                meter = Meter(view, window, overhead_text, "pi")
            elif has_vocabulary:
                meter = Meter(view, window, overhead_text, "tiktoken", vocabulary.count)
            else:
                meter = Meter(view, window, overhead_text)
            budgets = settings.budgets(model.ref if model else None, window).fitted()
            self._last = basis, Snapshot(meter, budgets, self._traits_of, self._keys, settings, model)
        return self._last[1]
