import pytest

from iolopt.settings import Settings
from iolopt.settings.resolve import resolve_settings
from tests.support import SAMPLE_CSV, refusal, written


def test_options_override_the_file_which_overrides_the_defaults():
    config = written("objective: mae\nsolver: pso\npso: {particles: 12, c1: 1}")
    settings = resolve_settings(config, solver="auto", pso={"c1": 2})
    assert (settings.objective, settings.solver, settings.level) == ("mae", "auto", 0.95)
    assert (settings.pso.particles, settings.pso.c1, settings.pso.c2) == (12, 2, 1.496)


def test_yaml_surprises_are_read_as_people_mean_them():
    settings = resolve_settings(written("trf: {tolerance: 1e-9}\nsheet:\nlenses:\n  007: {aliases: [NO, 409]}"))
    assert settings.trf.tolerance == 1e-9
    assert settings.lenses["007"].aliases == ("NO", "409")
    assert resolve_settings(written("# nothing set")) == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("objectiv: rms", "Did you mean 'objective'?"),
        ("pso: {particle: 3}", "'pso.particle'. Did you mean 'particles'?"),
        ("lenses: {XY1: {alias: [a]}}", "Did you mean 'aliases'?"),
        ("pso: {particles: 0}", "'pso.particles' cannot be '0'"),
        ("pso: {c1: .nan}", "'pso.c1'"),
        ("solver: newton", "'auto', 'pso', 'trf' or 'interior-point'"),
        ("level: 95", "'level' cannot be"),
        ("keratometer_index: 337.5", "'keratometer_index'"),
        ("castrop: {cct: 550}", "'castrop.cct' cannot be '550'"),
        ("formulas: [hagis]", "Did you mean 'haigis'?"),
        ("bounds: {castrop: {C: [0.5, 0.2]}}", "lower bound first"),
        ("bounds: {castrop: {A: [0, 1]}}", "no constant 'A'"),
        ("current: {haigis: {a0: 1}}", "needs the constant a1"),
        ("current: {srkt: {A: 11.91}}", "A = 11.91 is outside"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is set twice"),
        ("pso: [", "line"),
        ("- rms", "key: value"),
        ("format_version: 2", "Upgrade iolopt"),
        ("solver: trf\nobjective: medae", "--solver pso"),
    ],
)
def test_a_bad_setting_is_refused_before_the_data_is_read(text, message):
    assert message in refusal("optimise", "absent.xlsx", "-c", written(text))


def test_a_missing_configuration_is_named():
    assert "absent.yaml" in refusal("optimise", SAMPLE_CSV, "-c", "absent.yaml")
