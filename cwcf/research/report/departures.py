"""Where we depart from the papers, or fill a gap in them."""

from typing import NamedTuple

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report.results import Results


class On(NamedTuple):
    """A difference from the papers that the report lists only if one of `datasets` was run."""

    datasets: tuple[str, ...]
    text: str


DEPARTURES: dict[str, list[str | On]] = {
    "Both works": [
        On(
            ("miniboone",),
            "MiniBooNE loses 468 events that are -999 throughout, and 4 with a wild feature 20.",
        ),
        "The checkpoint that is tested is the best on validation rows.",
        "Only the full preset has their number of seeds, their transformers' sizes and the poster's"
        " training lengths. The standard preset has the sizes and lengths of chapter 3.",
    ],
    "Thesis": [
        "Splits are not stated: ours are stratified 60/20/20, drawn anew for each seed.",
        On(
            ("pendigits",),
            "Pen Digits pools the publisher's training and test files, which are probably of"
            " different writers. That makes it easier: a nearest neighbour's accuracy is about 0.99"
            " on pooled rows, and 0.977 on the publisher's test file.",
        ),
        "The scaling into [0, 1] is fitted on training rows alone, and other rows are clipped.",
        On(("synthetic",), "Synthetic's parameters are not published: ours fit its description."),
    ],
    "Chapter 3": [
        "The discount is not stated. Ours is 0.8 under standard and full, and 0.9 on Synthetic and"
        " under the smaller presets. It was chosen for the DQN; the ablations share it.",
        On(
            ("heart",),
            "Heart is not in the thesis. Under standard its DQN has 5,000 episodes, not 30,000.",
        ),
        "Batch and replay size are not stated: ours are 32 and the last 3,000 episodes.",
        "Episodes are played in batches of up to 250, ahead of their three updates each.",
        "The network's outputs are a tenth of the thesis's rewards. Short runs end at a higher"
        " rate.",
        "On a CPU, units of the last hidden layer that none of 2,048 remembered states fires are"
        " left out until the next batch of episodes.",
        "With repeats allowed, an episode must answer after F purchases. Each repeat is paid for.",
        "Softmax exploration has no stated temperature: ours falls from 100 to 10, as epsilon"
        " would.",
        "RFE + MLP trains its network on z-scores. rfe_mlp ranks them too, and rfe_mlp_unit ranks"
        " features scaled to [0, 1]. Both rankings are blind to prices.",
        "RFE + MLP has one subset size for a dataset, as in the thesis: the best on all seeds'"
        " validation rows. On the larger datasets it skips sizes whose price alone exceeds the best"
        " total cost.",
    ],
    "Chapter 4": [
        "A row is summed up in a start token. Values are centred and stretched before their"
        " embedding.",
        "Dropout acts on embeddings and residuals, not on attention weights. Batch hides 0 to"
        " F-1 features.",
        "Batches are drawn with replacement, so Epoch gives a row new holes each time that it"
        " is drawn.",
        "MICE uses ridge regressions with predictive mean matching; one network learns from all"
        " 5 imputations.",
    ],
    "Chapter 5": [
        "Its settings are not listed: full uses Table 4.1's. Every preset has 40 target"
        " refreshes. It names no discount, and transformer_dqn has our 0.95. Under confirm it"
        " has the DQN's 0.8, and the thesis's 50,000 steps.",
        "The thesis trains for 50,000 steps, and 300,000 on MiniBooNE. Under standard its agent"
        " has 50,000 and transformer_dqn 8,000, but both have 2,000 on Synthetic and the small"
        " datasets.",
        "Its statement that this agent converges more slowly than the DQN is not judged: a"
        " learning curve shows each agent's schedule of rate and exploration as much as the agent.",
    ],
    "Poster": [
        "The HPC is trained out of fold, and is boosted trees where an SVM would take hours.",
        "Values are clipped to the training range, and z-scores to 8. Episodes are played"
        " whole, in batches.",
        "On the large datasets, and under full, the agent starts as its authors' does."
        " Elsewhere its output layer starts at 0, and pre-training also sets each purchase to the"
        " best answer's value less its price.",
        On(
            ("mnist", "cifar", "cifar2"),
            "Under standard and full, pixels share one z-score, as the authors' do.",
        ),
        "Each step's Retrace target is capped at 0 before the step ahead of it uses it.",
        "Outside full, the time scale is at most 2,000 updates, and exploration ends after twice"
        " that; the authors' scale is 1,000 on small datasets and 10,000 on large ones. The replay"
        " memory holds at most 20,000 episodes, where they have 40,000 on tables.",
        On(
            ("mnist",),
            "On MNIST under standard, exploration ends after 200 updates, where the authors have"
            " 20,000. Learning starts from 33 episodes in a memory of 1,000, where they have"
            " 10,000.",
        ),
        "The rate is cut when the validation cost stalls; the authors go by the training reward.",
        "Outside full, a batch holds 500 to 2,000 transitions, not 50,000, and only a stretch of a"
        " long episode.",
        On(
            ("mnist", "forest", "forest2"),
            "On the large datasets the agent learns from under a hundredth of the poster's"
            " transitions.",
        ),
        "Curves have 3 lambdas outside full, and claims are judged by the objective at those.",
        "Adapt-Gbrt's forest is judged out of bag, its trees see a sample of the rows, and"
        " p_full and its charge are chosen on validation rows.",
        "BudgetPrune is solved by a minimum cut, and also tries higher prices and wider splits,"
        " chosen on validation rows.",
    ],
    "DIME": [
        "Its rate and its exploration fall smoothly over a fixed number of steps, in place of"
        " stages that end when the validation loss stalls.",
        "It buys at most 20 features (50 under full). The standard preset has dropout only on the"
        " small datasets. The penalty for stopping is chosen on validation rows.",
    ],
}


def departures_table(results: Results) -> Table:
    rows: list[list[Cell | str]] = [
        [work, Cell(entry if isinstance(entry, str) else entry.text, style="prose")]
        for work, entries in DEPARTURES.items()
        for entry in entries
        if isinstance(entry, str) or any(map(results.facts, entry.datasets))
    ]
    caption = "And the gaps in them that we filled."
    return Table("departures", "Departures from the papers", caption, ["work", "what we do"], rows)
