"""Each method's colour and marker, the same in every figure."""

import zlib
from typing import TypedDict

from cwcf.evidence.pages.style import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY

LOOKS = {
    "all_features": (GREY, "s"),
    "svm": (BLACK, "x"),
    "rfe_mlp": (ORANGE, "v"),
    "rfe_mlp_unit": (ORANGE, "1"),
    "greedy_subset": (BLUE, "D"),
    "dqn": (BLUE, "o"),
    "dqn_aa": (BLUE, "<"),
    "dqn_ra": (BLUE, ">"),
    "dqn_su_aa": (BLUE, "1"),
    "dqn_su_ra_aa": (BLUE, "2"),
    "transformer_dqn": (GREY, "^"),
    "transformer_dqn_undiscounted": (GREEN, "2"),
    "dime": (SKY, "^"),
    "gdfs": (GREEN, "d"),
    "aaco": (PINK, "P"),
    "transformer_dqn_normalised": (SKY, "3"),
    "decoder_dqn": (ORANGE, "4"),
    "running_score": (GREEN, "s"),
    "mixture": (SKY, "D"),
    "auto": (BLACK, "o"),
    "panel": (BLUE, "s"),
    "protocol": (PINK, "v"),
    "cascade": (ORANGE, "h"),
    "lookahead": (RED, "*"),
    "linear_q": (GREY, "+"),
    "plain_dqn": (BLUE, "p"),
    "retrace": (ORANGE, "h"),
    "retrace_pretrained": (GREEN, "P"),
    "retrace_hpc": (PINK, "d"),
    "retrace_pretrained_hpc": (BLACK, "X"),
    "adapt_gbrt": (PINK, "<"),
    "budget_prune": (ORANGE, ">"),
    "transformer_full": (GREY, "s"),
    "transformer_static": (ORANGE, "v"),
    "transformer_epoch": (GREEN, "^"),
    "transformer_batch": (BLUE, "o"),
    "mice_transformer_static": (PINK, "D"),
    "mice_mlp_static": (SKY, "p"),
    "xgboost_static": (ORANGE, "P"),
    "mice_transformer_full": (PINK, "1"),
    "mice_mlp_full": (SKY, "2"),
    "xgboost_full": (ORANGE, "+"),
    "xgboost_masked": (BLACK, "X"),
    "mlp_masked": (RED, "*"),
}


class Look(TypedDict):
    color: str
    marker: str


def look(method: str) -> Look:
    spare = [BLUE, ORANGE, GREEN, PINK, SKY][zlib.crc32(method.encode()) % 5]
    colour, marker = LOOKS.get(method, (RED if method.startswith("lookahead") else spare, "."))
    return {"color": colour, "marker": marker}
