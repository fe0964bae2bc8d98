"""People who follow a model's text or its chart with a pencil. They only compare and add."""

import re
from collections import Counter
from itertools import pairwise
from operator import ge, gt, le, lt

COMPARED = {"above": gt, "after": gt, "at least": ge, "below": lt, "at most": le, "up to": le}
COMPARED |= {"on or before": le, "on or after": ge, "before": lt, "from": ge}

# Takes each row through the page's own steps, as a person would who answers what is asked.
WALK = """(text) => JSON.stringify(JSON.parse(text).map((row) => {
  const told = { bought: {}, unavailable: [] };
  for (;;) {
    const { next, label, spent, waits, rounds } = nextStep(told);
    if (label !== null) return [label, Object.keys(told.bought), spent, waits];
    told.rounds = rounds;
    for (const name of next) {
      if (row[name] === null) told.unavailable.push(name);
      else told.bought[name] = row[name];
    }
  }
}))"""


def is_result(words, value):
    """Whether a value that is in hand is what an arrow says. A date is text, as printed."""
    if words in ("in hand", "anything", "anything else"):
        return True
    if ends := re.findall(rf"({'|'.join(COMPARED)}) (.+?)(?: and |$)", words):
        kind = str if isinstance(value, str) else float
        return all(COMPARED[word](value, kind(end)) for word, end in ends)
    listed = re.findall("“(.*?)”", words) or re.split(", | or ", words)
    return str(value).removesuffix(".0") in listed


class Clerk:
    """Gets the tests of one case, by the printed prices and notes."""

    def __init__(self, row, prices, notes):
        self.row, self.prices, self.notes = row, prices, "\n".join(notes)
        self.got, self.waits, self.quoted = {}, 0, 0
        self.delayed = self.names(r"Delayed: (.*)\.")

    def names(self, pattern):
        return [name for found in re.findall(pattern, self.notes) for name in found.split(", ")]

    @property
    def bought(self):
        return {name for name, value in self.got.items() if value is not None}

    def bill(self, names):
        fees = re.findall(
            r"A fee of (\S+) is paid once, with the first result of: (.*)\.", self.notes
        )
        due = [float(fee) for fee, members in fees if names & set(members.split(", "))]
        return sum(self.prices.get(name, 0) for name in names) + sum(due)

    def needs(self, name):
        found = re.search(rf"^{re.escape(name)} applies only if (.*)\.", self.notes, re.M)
        return [part.split(" is ") for part in re.split(", | and ", found[1])] if found else []

    def has(self, name, words):
        return self.got.get(name) is not None and is_result(words, self.got[name])

    def may_come(self, name):
        unsettled = (self.has(*need) or self.may_come(need[0]) for need in self.needs(name))
        return name not in self.got and all(unsettled)

    def still_owed(self, names):
        coming = set(filter(self.may_come, names))
        return coming and coming | self.still_owed(n for own in coming for n, _ in self.needs(own))

    def within_limits(self, name, marked):
        budget = re.search(r"bill stays within (\S+),", self.notes)
        cap = re.search(r"results at most (\d+) time", self.notes)
        owed = self.still_owed(self.names(r"Mandatory where they apply: (.*)\."))
        if budget and self.bill({name, *marked, *owed} | self.bought) > float(budget[1]) + 1e-9:
            return False
        return not (cap and name in self.delayed and self.waits >= int(cap[1]))

    def holds(self, condition, name, marked):
        if condition == "the limits allow it":
            return self.within_limits(name, marked)
        if purposes := re.fullmatch("it can still lead to (.*)", condition):
            return any(map(self.may_come, re.split(", | or ", purposes[1])))
        return self.has(*condition.split(" is "))

    def order(self, heading, items):
        """`items` are texts such as "c (2) only if flag is 1"."""
        rationed, marked = heading.startswith("Go down"), []
        for item in items:
            name, _, when = item.partition(" only if ")
            name = re.sub(r" \([\d.]+\)$", "", name)
            conditions = [*filter(None, when.split(" and ")), *["the limits allow it"] * rationed]
            if name not in self.got and all(self.holds(own, name, marked) for own in conditions):
                marked.append(name)
        if rationed:
            marked = [name for name in marked if name not in self.delayed] or marked
        waits = heading.startswith("Order") or any(name in self.delayed for name in marked)
        self.get(marked, waits)
        if rationed and marked:
            self.order(heading, items)

    def get(self, names, waits):
        """With the rest of their bundles."""
        bundles = [set(own.split(", ")) for own in re.findall(r"all of (.*)\. Asking", self.notes)]
        waits = waits and (not bundles or bool(set(names) & set(self.delayed or names)))
        along = {name for own in bundles if own & {*names, *self.bought} for name in own}
        along -= set(self.delayed) - {
            name for own in bundles if waits and own & set(names) for name in own
        }
        along = {name for name in along if all(self.has(*need) for need in self.needs(name))}
        if new := {*names, *along} - self.got.keys():
            self.got |= {name: self.row[name] for name in new}
            self.waits += waits and bool(new & self.bought & set(self.delayed or new))
            self.get([], False)

    def pick(self, name, results):
        """The place of the first of `results` that holds, or else that of "cannot be had"."""
        absent = [words.startswith(("cannot be had", "unavailable")) for words in results]
        for place, words in enumerate(results):
            if not absent[place] and self.has(name, words):
                return place
        return absent.index(True)


def decide(points, instructions, outcomes, table):
    """The answer, from each class's `points`. `outcomes` are pairs of a condition and an answer."""
    if outcomes[0][0].startswith("the sum is "):
        total = sum(points.values())
        return next(answer for words, answer in outcomes if is_result(words[11:], total))
    if not table:
        for part in re.search(r"Then add: (.*)\.\n", instructions)[1].split("; "):
            points[part.rpartition(" ")[0]] += int(part.rpartition(" ")[2])
        return max(outcomes, key=lambda outcome: points[outcome[1]])[1]
    rows = dict(row.split(" behind: ") for row in table[1:])
    classes, sums = [part.rpartition(": ")[0] for part in rows["0"].split(" | ")], Counter()
    best = max(points[name] for name in classes)
    for place, name in enumerate(classes):
        if row := rows.get(str(best - points[name])):
            amounts = row.split(" | ")[place].rpartition(": ")[2].split(", ")
            sums.update({own[1]: int(n) for own, n in zip(outcomes, amounts, strict=True)})
    return min(outcomes, key=lambda outcome: sums[outcome[1]])[1]


def boxes(box):
    yield box
    for following in filter(None, [box.target, *(branch.box for branch in box.branches)]):
        yield from boxes(following)


def orders_in(texts):
    """The heading, the tests and the price of each order among the lines of a box."""
    starts = [at for at, text in enumerate(texts) if text.startswith(("Get ", "Order ", "Go down"))]
    for start, end in pairwise([*starts, len(texts)]):
        heading, *rest = texts[start:end]
        items = [item.strip() for text in rest if text[:1] == "•" for item in text.split("•")[1:]]
        price = re.search(r"^price ([\d.]+)(?: \(([\d.]+) \+ fee)?", "\n".join(rest), re.M)
        if not items:
            name, *when = heading.partition(" ")[2].partition(" only if ")
            items = [f"{name} ({price[2] or price[1]}){''.join(when)}"]
        yield heading, items, float(price[1]) if price else 0


def cells_of(worksheet):
    """Its rows as lists of texts, as they are printed but for the example."""
    for row in (row for block in worksheet.blocks for row in block):
        headings = [*worksheet.columns, "Example"] * (row.kind == "head")
        yield [*(line.text for line in (*row.lines, *row.outcome)), *headings, *row.points]


def printed_prices(chart):
    lists = [[line.text for line in box.lines] for box in boxes(chart.start)]
    lists += [row for box in boxes(chart.start) if box.worksheet for row in cells_of(box.worksheet)]
    items = [item for texts in lists for _, own, _ in orders_in(texts) for item in own]
    found = (re.match(r"(.*) \(([\d.]+)\)( only if|$)", item) for item in items)
    return {own[1]: float(own[2]) for own in found}


def place_orders(texts, clerk):
    """Returns the tests of the last order."""
    items = []
    for heading, items, price in orders_in(texts):
        clerk.order(heading, items)
        clerk.quoted += price
    return items


def answer_in(texts, clerk):
    """From the lines of a rounded box, which may order some last tests."""
    openings = [at + 1 for at, text in enumerate(texts) if re.search("[Aa]nswer$", text)] or [0]
    place_orders(texts[: openings[0]], clerk)
    return texts[openings[0]]


def follow_chart(chart, prices, row):
    """The answer and the clerk."""
    clerk, box = Clerk(row, prices, chart.notes), chart.start
    while box.branches or box.target:
        items, last = place_orders([line.text for line in box.lines], clerk), box.lines[-1].text
        if not box.target:
            name = last[8:] if last.startswith("Look at ") else items[0].rpartition(" (")[0]
        box = box.target or box.branches[clerk.pick(name, [own.result for own in box.branches])].box
    if box.worksheet:
        return follow_worksheet(cells_of(box.worksheet), clerk), clerk
    return answer_in([line.text for line in box.lines], clerk), clerk


def is_met(condition, sums):
    """Whether a line of a worksheet holds. `sums` has each column's, by its heading."""
    if condition in ("Otherwise", "Then"):
        return True
    if condition.startswith("If the sum is "):
        return is_result(condition[14:], sums["Points"])
    name, lead = re.match(
        r"If (.*) (?:leads every other by at least (\d+)|is the highest)", condition
    ).groups()
    if lead or "leftmost" in condition:
        return leader_of(sums)[0] == name and leader_of(sums)[1] >= int(lead or 0)
    return sums[name] == max(sums.values())


def leader_of(sums):
    first, second, *_ = sorted(sums, key=lambda name: -sums[name])
    return first, sums[first] - sums[second]


def follow_worksheet(rows, clerk):
    """The answer, from rows of cells. Those of the example, at a row's end, are not looked at."""
    sums, name = {}, None
    for first, *rest in ([cell.replace("\u2212", "-") for cell in row] for row in rows):
        if rest[-1:] == ["Example"]:
            name, sums = first, sums or dict.fromkeys(rest[:-1], 0)
        elif (
            rest
            and re.fullmatch(r"[+-]?\d+", rest[0])
            and not first.startswith(("Lead needed", "in the"))
        ):
            always = first.startswith(("every case", "cannot be had")) or first == "add"
            if name and (always or clerk.has(name, first)):
                sums = {
                    own: sums[own] + int(points) for own, points in zip(sums, rest, strict=False)
                }
                name = None
        elif first == "Lead needed":
            leader, lead = leader_of(sums)
            if (needed := rest[list(sums).index(leader)]) != "never" and lead >= int(needed):
                return leader
        elif first.startswith(("If ", "Otherwise", "Then")) and rest:
            if is_met(first, sums) and not rest[0].startswith("go on"):
                return answer_in(rest, clerk)
        else:
            place_orders([first, *rest], clerk)
    raise AssertionError("The worksheet gave no answer.")


def follow_text(text, prices, fee_notes, row):
    """The answer and the clerk, from `describe`. It does not list each test's price and fee."""
    main, *parts = [part.splitlines() for part in text.split("\n\n")]
    clerk, lines = Clerk(row, prices, [*fee_notes, *main]), main

    def block():
        """The indented lines after the first."""
        end = next((at for at, own in enumerate(lines) if at and own[:1] != " "), len(lines))
        return [own[4:] for own in lines[1:end]]

    while not lines[0].startswith("Answer "):
        line, below = lines[0], block()
        if line.startswith(("Get ", "Order ", "Go down")):
            names = re.sub(r"^\w+ | together(?= \(price)| \(price [^(]*$", "", line)
            clerk.order(line, [own[2:] for own in below] or names.split(", "))
            clerk.quoted += float((re.search(r"\(price ([\d.]+)", line) or [0, 0])[1])
        elif line.startswith("Add up"):
            return _add_up(lines, parts[0] if parts else [], clerk), clerk
        test = re.fullmatch(r"If (.*?) is (.*?):(?: (Answer .*|go to part (\d+)))?", line)
        if test and (test[2].startswith("unavailable") or clerk.has(test[1], test[2])):
            lines = parts[int(test[4]) - 2][1:] if test[4] else below or [test[3]]
            continue
        lines = lines[1 + len(below) :]
    return re.sub(r" \([^(]*(cases|all|right)\)$", "", lines[0][7:]), clerk


def _add_up(lines, table, clerk):
    classes, points = re.search(r"points for (.*)\. An", lines[0])[1].split("; "), Counter()
    for line in lines[1:]:
        if re.match(r"    \S", line):
            name = line[4:]
        elif line[0] == " " and name and clerk.has(name, line[8:].rpartition(": ")[0]):
            given = map(int, line.rpartition(": ")[2].split(", "))
            points.update(dict(zip(classes, given, strict=True)))
            name = None
    instructions = "\n".join(lines)
    return decide(points, instructions, re.findall("If (.*): Answer (.*)", instructions), table)
