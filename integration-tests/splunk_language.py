"""As much of Splunk's search language as the stand-in needs, written from Splunk's manual. It refuses all else."""

import operator
import re

TOKEN = re.compile(r"""\s*("(?:[^"\\]|\\.)*"|'[^']*'|>=|<=|!=|[=<>(),|]|[^\s"'=<>!(),|\[\]`]+)""", re.S)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class BadSearchError(Exception):
    pass


def _tokens(text):
    text, at = text.rstrip(), 0
    while at < len(text):
        if not (found := TOKEN.match(text, at)):
            raise BadSearchError(f"cannot read {text[at:]!r}")
        at = found.end()
        yield found[1]


def _unquoted(token):
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token[0] == '"' else token


def _glob(pattern):
    return re.compile(".*".join(map(re.escape, pattern.split("*"))), re.I | re.S).fullmatch


def _values(event, field):
    value = event.get(field, [])
    return value if isinstance(value, list) else [value]


def _is_ordered(value, sign, bound):
    try:
        return ORDERINGS[sign](float(value), float(bound))
    except ValueError:
        return False


class _Terms:
    """Neighbouring terms must all hold, and OR binds more tightly than that."""

    def __init__(self, tokens):
        self.tokens = tokens

    def take(self, *wanted):
        return self.tokens.pop(0) if self.tokens and (not wanted or self.tokens[0] in wanted) else None

    def all(self):
        tests = []
        while self.tokens and self.tokens[0] != ")":
            self.take("AND")
            tests.append(self.any())
        return lambda event: all(test(event) for test in tests)

    def any(self):
        tests = [self.term()]
        while self.take("OR"):
            tests.append(self.term())
        return lambda event: any(test(event) for test in tests)

    def term(self):
        if self.take("NOT"):
            test = self.term()
            return lambda event: not test(event)
        if self.take("("):
            test = self.all()
            if not self.take(")"):
                raise BadSearchError("unbalanced parentheses")
            return test
        field, sign = self.take(), self.take("=", "IN", *ORDERINGS)
        if not sign or not self.tokens:
            raise BadSearchError(f"{field} is no test of a field")
        if sign in ORDERINGS:
            bound = self.take()
            return lambda event: any(_is_ordered(value, sign, bound) for value in _values(event, field))
        if field in ("earliest", "latest"):
            bound = int(self.take())
            return lambda event: (float(event["_time"]) >= bound) == (field == "earliest")
        items = []
        while self.take("(", ",") if sign == "IN" else not items:
            items.append(_unquoted(self.take()))
        if sign == "IN" and not self.take(")"):
            raise BadSearchError("a list has no end")
        plain, globs = {item.lower() for item in items}, [_glob(item) for item in items if "*" in item]
        return lambda event: any(v.lower() in plain or any(glob(v) for glob in globs) for v in _values(event, field))


def _search(tokens, events):
    terms = _Terms(tokens)
    test = terms.all()
    if terms.tokens:
        raise BadSearchError("unbalanced parentheses")
    return filter(test, events)


def _eval(tokens, events):
    assignments = re.findall(
        r"""(\w+)=(?:strftime\((\w+),"%s\.%6N"\)|'([^']*)'|upper\((\w+)\))(?:,|$)""", "".join(tokens)
    )
    if len(assignments) != tokens.count("="):
        raise BadSearchError("Error in 'eval' command: The expression is malformed.")
    for event in events:
        event = dict(event)
        for name, time, copied, raised in assignments:
            if (value := event.get(time or copied or raised)) is not None:
                event[name] = value.upper() if raised else value
        yield event


def _fields(tokens, events):
    drops = tokens[0] == "-"
    globs = [_glob(token) for token in tokens[drops:] if token != ","]
    verdicts = {}

    def stays(name):
        if name not in verdicts:
            is_named = any(glob(name) for glob in globs)
            verdicts[name] = not is_named if drops else is_named or name.startswith("_")
        return verdicts[name]

    return ({name: value for name, value in event.items() if stays(name)} for event in events)


def _head(tokens, events):
    (count,) = tokens
    return (event for _, event in zip(range(int(count)), events, strict=False))


def _stats(tokens, events):
    if tokens != ["count"]:
        raise BadSearchError("only a count is known")
    yield {"count": str(sum(1 for _ in events))}


COMMANDS = {"search": _search, "eval": _eval, "fields": _fields, "head": _head, "stats": _stats}


def commands_of(search):
    commands = [[]]
    for token in _tokens(search):
        commands.append([]) if token == "|" else commands[-1].append(token)
    return commands


def run(search, events):
    for name, *tokens in commands_of(search):
        if name not in COMMANDS:
            raise BadSearchError(f"Unknown search command '{name}'.")
        events = COMMANDS[name](tokens, events)
    return events
