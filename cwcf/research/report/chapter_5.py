"""The report's section on the thesis's chapter 5: a transformer as an agent that buys features."""

from cwcf.evidence.pages.style import Figure
from cwcf.evidence.pages.tables import Table
from cwcf.research.report import discounts, parts, synthetic
from cwcf.research.report.results import RFE, TRANSFORMER_AGENT, Results

METHODS = ["all_features", RFE, "dqn", TRANSFORMER_AGENT, "transformer_dqn"]


def section(results: Results) -> parts.Section:
    paragraphs = [
        "The encoder of chapter 4 as an agent: one head answers, and the other values the next"
        " purchase. The thesis names no discount: transformer_dqn_undiscounted has none, and"
        " transformer_dqn has our 0.95. A preset may also give them different lengths of training."
        " Their comparisons with the DQN therefore mix the network with the discount. Only the"
        " preset confirm gives both agents the same one."
    ]
    agent = results.available("costly", "synthetic", TRANSFORMER_AGENT)
    items: list[Table | Figure] = [
        parts.thesis_table(results, "5.1", METHODS, "return"),
        parts.thesis_table(results, "5.2", METHODS, "accuracy"),
        *discounts.table(results),
        *synthetic.policy_figures(results, agent, ("5.7", "5.8")),
        parts.learning_curves(results, "5.9", ["dqn", TRANSFORMER_AGENT, "transformer_dqn"]),
    ]
    return parts.Section(
        "chapter-5", "Thesis, chapter 5: a transformer that buys features", paragraphs, items
    )
