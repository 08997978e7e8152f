"""Functions with a grammar or a rounding of their own get seeded random arguments, and must give Postgres's answers."""

import os
import random

import pytest

from answers import ask

pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("TUFA_SEEDS", 3))))


def compare(federation, seed, make_call, count=400):
    dice = random.Random(seed)
    answered, differences = 0, []
    for sql in (f"SELECT {make_call(dice)}" for _ in range(count)):
        expected, got = ask(federation.reference, sql), ask(federation.client, sql)
        answered += bool(expected.rows)
        if got != expected:
            differences.append(f"{sql}: {got.rows or got.sqlstate} is not {expected.rows or expected.sqlstate}")
    assert not differences, "\n".join(differences[:12])
    assert answered > count / 4


def pattern(dice, depth=2):
    def piece():
        if dice.random() < 0.1:
            return dice.choice(["^", "$", r"\y", "(?=a)", "(?<!b)"])
        atom = dice.choice(["a", "a", "b", "c", ".", "[ab]", "[^a]", r"\w", r"\s"])
        if depth > 0 and dice.random() < 0.4:
            atom = f"({dice.choice(['', '', '?:'])}{pattern(dice, depth - 1)})"
        return atom + dice.choice(["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{1,2}", "{0,2}?"])

    return "|".join("".join(piece() for _ in range(dice.randint(1, 3))) for _ in range(dice.choice([1, 1, 1, 2])))


def test_regular_expressions(federation, seed):
    def call(dice):
        args = f"'{''.join(dice.choices('aaabbc é', k=dice.randint(0, 8)))}', '{pattern(dice)}'"
        return f"regexp_match({args}), regexp_replace({args}, '<\\&>', 'g'), regexp_split_to_array({args})"

    compare(federation, seed, call)


def number(dice, digits=6):
    whole = dice.randrange(10 ** dice.randint(0, digits))
    return f"{whole}.{''.join(dice.choices('0123456789', k=dice.randint(0, digits)))}"


def test_roots_logarithms_and_powers(federation, seed):
    def call(dice):
        a, b, small = number(dice, 12), number(dice), dice.choice(["", "-"]) + number(dice, 2)
        whole = dice.randint(-9, 9)
        return dice.choice(
            [f"sqrt({a})", f"ln({a})", f"log({b}, {a})", f"exp({small})", f"{b} ^ {small}", f"{b} ^ {whole}"]
        )

    compare(federation, seed, call)


def test_number_templates(federation, seed):
    def call(dice):
        digits = "".join(dice.choices("99990,", k=dice.randint(1, 6)))
        decimals = dice.choice(["", "", ".", "D9", ".99", ".00", ".09", ".990", "V9"])
        before, after = dice.choice(
            [("", "")] * 3
            + [("S", ""), ("", "S"), ("MI", ""), ("", "MI"), ("", "PR"), ("SG", ""), ("L", ""), ("", "th")]
        )
        form = f"'{dice.choice(['', 'FM'])}{before}{digits}{decimals}{after}'"
        value = f"({dice.choice('+-')}{number(dice, 3)})::{dice.choice(['numeric', 'numeric', 'int', 'float8'])}"
        spelt = f"to_char({value}, {form})"
        return dice.choice([spelt, spelt, f"to_number({spelt}, {form})"])

    compare(federation, seed, call)


def moment(dice):
    year = dice.choice([dice.randint(1, 3000), dice.randint(1990, 2030)])
    clock = f"{dice.randrange(24)}:{dice.randrange(60)}:{dice.uniform(0, 59):.4f}"
    day = f"{year:04}-{dice.choice([1, 2, 3, 7, 12])}-{dice.choice([1, 3, 15, 28])}"
    return f"timestamp '{day} {clock}{dice.choice([''] * 5 + [' BC'])}'"


def test_timestamps_as_programs_write_them(federation, seed):
    def call(dice):
        year = dice.choice([0, 1, 1999, 2024, 9999])
        day = f"{year:04}-{dice.randrange(14):02}-{dice.choice([0, 1, 27, 29, 30, 31]):02}"
        clock = ":".join(f"{dice.choice([0, 2, 23] * 5 + [24, 59, 60]):02}" for _ in range(3))
        decimals = dice.choice(["", "", ".5", ".000", ".123456", ".1234567"])
        zone = dice.choice(["", "", "Z", "+02", "-03:30", "+15:59", "+0530"])
        if dice.random() < 0.05:
            day, clock, zone = "2024-01-01", "00:00:00", dice.choice(["+16:00", "-00:60"])
        return f"'{day}{dice.choice('T ')}{clock}{decimals}{zone}'::{dice.choice(['timestamp', 'timestamptz'])}"

    compare(federation, seed, call)


def test_date_templates(federation, seed):
    parts = (
        "YYYY YY Y,YYY IYYY|CC|BC|MM Mon MONTH RM Q|DD DDD WW W J IW|Dy day D ID|HH HH24 SSSS|MI|SS|MS US FF2|am P.M."
    )

    def call(dice):
        fields = [dice.choice(part.split()) for part in dice.sample(parts.split("|"), 3)]
        form = "".join(dice.choice(["", "", "FM"]) + field + dice.choice(["", " ", "-", "th "]) for field in fields)
        form = f"'{form}'"
        spelt = f"to_char({moment(dice)}, {form})"
        return dice.choice([spelt, f"to_timestamp({spelt}, {form})"])

    compare(federation, seed, call)


def test_date_arithmetic(federation, seed):
    units = "second minute hour day week month quarter year decade century millennium dow doy isoyear epoch".split()

    def call(dice):
        span = f"interval '{dice.randint(-30, 30)} mons {dice.randint(-70, 70)} days {dice.uniform(-60, 60):.3f} hours'"
        zone = dice.choice(["Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo", "EST", "MSK"])
        unit = dice.choice(units)
        return dice.choice(
            [
                f"age({moment(dice)}, {moment(dice)})",
                f"extract({unit} FROM {dice.choice([moment(dice), span])})",
                f"date_trunc('{unit}', {dice.choice([moment(dice), span])})",
                f"date_trunc('{unit}', {moment(dice)} AT TIME ZONE 'UTC', '{zone}')",
                f"{moment(dice)} AT TIME ZONE '{zone}'",
                f"justify_days({span}), justify_hours({span}), justify_interval({span})",
                f"to_char({span}, 'YYYY MM DD DDD HH HH24 MI SS MS')",
            ]
        )

    compare(federation, seed, call)
