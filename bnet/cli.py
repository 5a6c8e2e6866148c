"""The ``bnet`` command: a thin front over the public interface."""

import argparse
import json
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

import bnet
from bnet.between import Measurement
from bnet.data.spelling import Spellings
from bnet.edges import spelled
from bnet.errors import counted

_BAR_WIDTH = 30
# What the library's messages advise, and the same on the command line.
_ADVICE = {
    'encoding="cp1252"': "--encoding cp1252",
    "Pass encoding=": "Pass --encoding",
    "pass format=": "pass --format",
    "Pass format=": "Pass --format",
    "Pass order=": "Pass --order",
    "Pass rename=True": "Pass --rename",
    "Pass numbered=True": "Pass --numbered",
    "as in model.unroll(10)": "as in --slices 10",
    "save model.unroll(slices)": "unroll it with --slices",
    "Draw model.unroll(slices)": "Unroll it with --slices",
    "with beliefs=[...]": "with --beliefs",
    "with around=": "with --around",
    "fewer steps=": "fewer --steps",
}
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class _UsageError(bnet.BnetError):
    """The command line cannot be understood."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _UsageError(f"{message}. See '{self.prog} --help'.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status: 0, 1 for a failure, or 2 for wrong usage."""
    try:
        options = _options(arguments)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(message)
            for line in options.run(_network(options), options):
                print(_printable(line, sys.stdout))
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except (bnet.BnetError, OSError) as error:
        _complain(error)
        return 2 if isinstance(error, _UsageError) else 1
    return 0


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options, spare = parser.parse_known_args(arguments)
    if options.run is _query and not any(word.startswith("-") for word in spare):
        options.variables += spare  # argparse leaves the names in "asia --map lung tub" over.
    elif spare:
        parser.error(f"unrecognized arguments: {' '.join(spare)}")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="bnet", description="Exact inference in Bayesian networks.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, summary: str, given: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        sub.add_argument("network", help="a file, or an example such as asia or oil_wildcatter")
        sub.add_argument("--format", help="the network file's format, if not its extension")
        sub.add_argument("--encoding", help="the network file's text encoding, if not UTF-8")
        sub.add_argument("--slices", type=int, metavar="N", help="unroll a temporal network first")
        if given:
            about = "what is observed" + "; if binned, also a number or LOW..HIGH" * ("=" in given)
            sub.add_argument(
                "-g", "--given", nargs="+", action="extend", default=[], metavar=given, help=about
            )
        return sub

    command("info", _info, "list the variables, with their states and parents")

    query = command("query", _query, "compute posterior probabilities", given="NAME=STATE")
    query.add_argument("variables", nargs="*", default=[], help="by default, all not observed")
    query.add_argument("--evidence", metavar="FILE", help="a UAI evidence file")
    query.add_argument("--map", "--mpe", action="store_true", help="the most probable explanation")
    query.add_argument("--json", action="store_true", help="print JSON, with every digit")

    solve = command("solve", _solve, "find a decision network's best policies", given="NAME=STATE")
    solve.add_argument("--order", nargs="+", metavar="DECISION", help="from first to last")
    solve.add_argument("--json", action="store_true", help="print JSON, with every digit")

    dsep = command("dsep", _dsep, "explain whether two variables are d-separated", given="NAME")
    dsep.add_argument("x", help="a variable")
    dsep.add_argument("y", help="another variable")

    draw = command("draw", _draw, "draw the network", given="NAME=STATE")
    draw.add_argument("output", help="the picture, such as net.svg")
    _add_picture_options(draw)

    convert = command("convert", _convert, "save the network in another format")
    convert.add_argument("output", help="a .bif, .xml, .net, .xdsl, .uai or .json file")
    convert.add_argument("--to", metavar="FORMAT", help="the output's format, if not its extension")
    convert.add_argument("--rename", action="store_true", help="change names that it cannot hold")
    convert.add_argument("--numbered", action="store_true", help="replace names by 0, 1, ...")
    return parser


def _add_picture_options(draw: argparse.ArgumentParser) -> None:
    add = draw.add_argument
    some = partial(add, nargs="+", action="extend", metavar="NAME")
    some("--do", default=[], metavar="NAME=STATE", help="what is set by an intervention")
    some("--beliefs", nargs="*", help="show bars, on all nodes or on these")
    add("--prior", action="store_true", help="show each prior beside its posterior")
    some("--tables", nargs="*", help="show tables, in all nodes or in these")
    some("--highlight", default=[], help="make these nodes stand out")
    add("--blanket", metavar="NAME", help="make this node's Markov blanket stand out")
    some("--around", help="draw only the nodes near these")
    add("--steps", type=int, default=1, metavar="N", help="how near, in edges; by default 1")
    add("--layout", choices=["down", "right", "star", "saved"], help="by default, what suits")
    add("--title", default="", help="a heading")
    add("--width", type=float, metavar="CM", help="the most that it may measure across")
    some("--colour", default=[], metavar="NAME=COLOUR", help="such as tub=red or tub=#ffcc00")
    add("--no-legend", action="store_true", help="leave out the caption and the key")


def _network(options: argparse.Namespace) -> Any:
    source = options.network
    if options.format or os.path.isfile(source) or not re.fullmatch(r"\w+", source):
        network = bnet.load(source, options.format, encoding=options.encoding)
    else:
        try:
            network = bnet.example(source)
        except bnet.UnknownNameError as error:
            raise bnet.UnknownNameError(f"There is no such file, and {error}") from None
    # Findings and paths are in particular slices.
    needs_slices = options.run in (_query, _dsep) or (
        options.run is _draw and options.given + options.do
    )
    if hasattr(network, "unroll") and (options.slices is not None or needs_slices):
        return network.unroll(options.slices)
    if options.slices is not None:
        raise _UsageError("--slices is for a temporal network, and this is not one.")
    return network


def _info(network: Any, _: argparse.Namespace) -> Iterator[str]:
    size = f"{counted(len(network), 'variable')}, {counted(len(network.dag.edges), 'edge')}"
    if is_temporal := hasattr(network, "unroll"):
        size += f", over {counted(network.slices, 'slice') if network.slices else 'time'}"
    yield f"{network.name}: {size}" if network.name else size
    titles = network.titles
    for role in ("constant", "first", "step", "last") if is_temporal else ("nodes",):
        if is_temporal and getattr(network, role):
            yield f"{role}:"
        for node in getattr(network, role):
            title = f" {titles[node.variable]!r}" if node.variable in titles else ""
            parents = f" <- {_listed(node.parents)}" if node.parents else ""
            yield f"  {node.variable}{title} ({_values(node)}){parents}"


def _values(node: Any) -> str:
    if not hasattr(node, "states"):
        return type(node).__name__
    return ("Decision: " if node.stored_kind == "decision" else "") + _listed(node.states)


def _query(network: bnet.BayesianNetwork, options: argparse.Namespace) -> Iterator[str]:
    if not isinstance(network, bnet.BayesianNetwork):
        raise _UsageError("This network has decisions or utilities. Use 'bnet solve'.")
    evidence = _evidence(network, options.given, options.evidence)
    asked = [_variable(network, text) for text in options.variables]
    if options.map:
        yield from _explanation(network.map_query(asked or None, evidence), options.json)
        return
    if asked:
        answers = {variable: network.query(variable, evidence) for variable in asked}
    else:
        marginals = network.marginals(evidence)
        answers = {name: answer for name, answer in marginals.items() if name not in evidence}
    if options.json:
        yield _json({variable: _plain(answer) for variable, answer in answers.items()})
        return
    given = " | " * bool(evidence) + _listed(f"{name}={state}" for name, state in evidence.items())
    for variable, answer in answers.items():
        yield f"P({variable}{given if len(evidence) <= 5 else ' | evidence'})"
        yield from _bars(answer) if isinstance(answer, bnet.Distribution) else [str(answer)]


def _explanation(best: bnet.Assignment, as_json: bool) -> Iterator[str]:
    if as_json:
        chances = {"probability": best.probability, "log_probability": best.log_probability}
        yield _json({"states": dict(best), **chances})
    else:  # Printing `best` itself would cut a long list short.
        yield from (f"{variable}={state}" for variable, state in best.items())
        chance = f"{best.probability:.6g}" if best.probability else f"exp({best.log_probability:g})"
        yield f"probability {chance}"


def _solve(model: Any, options: argparse.Namespace) -> Iterator[str]:
    if not isinstance(model, bnet.DecisionNetwork):
        raise _UsageError("This network has no decisions or utilities. Use 'bnet query'.")
    order = options.order and [_variable(model, text) for text in options.order]
    best = model.solve(_evidence(model, options.given), order=order)
    if options.json:
        policies = {name: list(policy.rows()) for name, policy in best.policy.items()}
        yield _json({"expected_utility": best.expected_utility, "policy": policies})
        return
    yield f"The expected utility is {best.expected_utility:.6g}."
    yield from (f"\n{policy}" for policy in best.policy.values())


def _dsep(network: bnet.BayesianNetwork, options: argparse.Namespace) -> Iterator[str]:
    x, y, *given = (_variable(network, text) for text in [options.x, options.y, *options.given])
    yield str(network.dag.explain(x, y, given=given))


def _draw(network: Any, options: argparse.Namespace) -> Iterable[str]:
    def variables(texts: list[str] | None) -> Any:
        return texts and [_variable(network, text) for text in texts]

    def chosen(texts: list[str] | None) -> Any:
        return texts is not None and (variables(texts) or True)

    if wrong := [text for text in options.colour if "=" not in text]:
        raise _UsageError(f"--colour takes NAME=COLOUR, not {wrong[0]!r}.")
    pairs = (text.rsplit("=", 1) for text in options.colour)
    style = bnet.Style(
        title=options.title,
        legend=not options.no_legend,
        width=options.width,
        colours={_variable(network, name): colour for name, colour in pairs},
    )
    picture = bnet.draw(
        network,
        _evidence(network, options.given) or None,
        interventions=_evidence(network, options.do) or None,
        beliefs=chosen(options.beliefs),
        prior=options.prior,
        tables=chosen(options.tables),
        highlight=variables(options.highlight),
        blanket=options.blanket and _variable(network, options.blanket),
        around=variables(options.around),
        steps=options.steps,
        layout=options.layout,
        style=style,
    )
    picture.save(options.output)
    return ()


def _convert(network: Any, options: argparse.Namespace) -> Iterable[str]:
    try:
        bnet.save(
            network, options.output, options.to, rename=options.rename, numbered=options.numbered
        )
    except bnet.FormatError as error:
        raise bnet.FormatError(str(error).replace("Pass format=", "Pass --to")) from None
    return ()


def _evidence(network: Any, findings: list[str], file: str | None = None) -> dict[Any, Any]:
    evidence: dict[Any, Any] = bnet.load_evidence(file) if file else {}
    for finding in findings:
        variable, value = _finding(network, finding)
        if evidence.setdefault(variable, value) != value:
            raise _UsageError(f"{variable!r} is given as {evidence[variable]!r} and as {value!r}.")
    return evidence


def _finding(network: bnet.BayesianNetwork, text: str) -> tuple[Any, Any]:
    """The variable and the value in NAME=STATE. Either may hold "=", as in ``age=>=65``."""
    splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == "="]
    if not splits:
        raise _UsageError(f"Expected NAME=STATE, not {text!r}. Put other names before the option.")
    known = (split for split in splits if _variable(network, split[0]) in network)
    name, value = next(known, splits[0])
    node = network[_variable(network, name)]
    if hasattr(node, "states"):
        finding = node.finding(value)
        if finding is None:
            raise _UsageError(f"{name!r} takes a state, not {value!r}.")
        is_number = isinstance(finding, Measurement)
        return node.variable, spelled(finding.number) if is_number else finding
    try:
        parsed = json.loads(value) if value.startswith("{") else float(value)
        if parsed != parsed:  # The library would take NaN for a gap.
            raise ValueError
    except (ValueError, RecursionError):
        kind = "counts in JSON" if isinstance(node, bnet.MultinomialCPD) else "a number"
        raise _UsageError(f"{name!r} takes {kind}, not {value!r}.") from None
    if isinstance(node, bnet.MultinomialCPD) and isinstance(parsed, dict):
        # JSON's keys are text, but the words of a classifier fitted to an array are integers.
        words = Spellings(node.words)
        parsed = {_label(word, words): count for word, count in parsed.items()}
    return node.variable, parsed


def _variable(network: Any, text: str) -> Any:
    return text if text in network else _label(text, Spellings(network.variables))


def _label(text: str, labels: Spellings) -> Any:
    """The one label that some text stands for. Any other text is the library's to refuse."""
    found = labels.matches(text)
    return labels.labels[found[0]] if len(found) == 1 else text


def _bars(distribution: bnet.Distribution) -> Iterator[str]:
    width = max(len(str(state)) for state in distribution)
    block = "█" if _printable("█", sys.stdout) == "█" else "#"
    for state, chance in zip(distribution, distribution.table.tolist(), strict=True):
        bar = block * round(chance * _BAR_WIDTH)
        yield f"  {state!s:{width}}  {chance:<11.6g}  {bar}".rstrip()
    yield from (f"  {line}" for line in distribution._footnotes())


def _plain(answer: Any) -> Mapping[Any, float]:
    if isinstance(answer, bnet.Distribution):
        return dict(zip(answer, answer.table.tolist(), strict=True))
    return {"mean": answer.mean, "std": answer.std}


def _json(value: object) -> str:
    def check_keys(pairs: list[tuple[str, object]]) -> None:
        if twice := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
            raise _UsageError(f"In JSON, two names or states would be {twice[0]!r}. Rename one.")

    text = json.dumps(value, indent=2)
    json.loads(text, object_pairs_hook=check_keys)
    return text


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def _complain(error: Exception | str) -> None:
    """Print an error or a warning on one line, with the command's options for the library's."""
    message = " ".join(str(error).splitlines())
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}."
    for advice, option in _ADVICE.items():
        message = message.replace(advice, option)
    print(_printable(f"bnet: {message}", sys.stderr), file=sys.stderr)


def _printable(text: str, stream: Any) -> str:
    """Text that the stream can encode, and in which a file's names cannot drive the terminal."""
    encoding = stream.encoding or "utf-8"
    shown = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
    return shown.encode(encoding, "backslashreplace").decode(encoding)
