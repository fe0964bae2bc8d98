"""The encoder of the thesis's chapters 4 and 5: a GPT-style stack over one token a feature."""

import torch
from torch import Tensor, nn

from cwcf.errors import InputError
from cwcf.research.methods.thesis import Sizes


class Block(nn.Module):
    """One pre-norm layer: self-attention, then an MLP, each added to its input."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width, heads, expansion = sizes.width, sizes.heads, sizes.expansion
        if width % heads:
            raise InputError(
                f"A width of {width} cannot be cut into {heads} heads. Give a multiple."
            )
        self.heads, self.dropout = heads, nn.Dropout(sizes.dropout)
        self.before_attention, self.before_mlp = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, expansion * width), nn.GELU(), nn.Linear(expansion * width, width)
        )

    def forward(self, tokens: Tensor, visible: Tensor | None, outputs: int) -> Tensor:
        """Maps `tokens` (B, T, width) to (B, outputs, width), for the first `outputs` tokens only.

        `visible` is the attention mask, or None if every token may attend to all.
        """

        def by_head(part: Tensor) -> Tensor:  # -> (B, heads, T, width / heads)
            return part.unflatten(-1, (self.heads, -1)).transpose(1, 2)

        normed = self.before_attention(tokens)
        keys, values = map(by_head, self.key_value(normed).chunk(2, -1))
        queries = by_head(self.query(normed[:, :outputs]))
        mixed = nn.functional.scaled_dot_product_attention(queries, keys, values, visible)
        tokens = tokens[:, :outputs] + self.dropout(self.merge(mixed.transpose(1, 2).flatten(2)))
        return tokens + self.dropout(self.mlp(self.before_mlp(tokens)))


class Encoder(nn.Module):
    """Encodes a row's known features as (B, width): the output at an added start token."""

    def __init__(self, features: int, sizes: Sizes, tanh: bool = False) -> None:
        super().__init__()
        width = sizes.width
        self.embed_value, self.tanh = nn.Linear(1, width), tanh
        self.embed_feature = nn.Parameter(torch.randn(features, width))
        self.start = nn.Parameter(torch.randn(1, 1, width) * 0.02)
        self.dropout, self.norm = nn.Dropout(sizes.dropout), nn.LayerNorm(width)
        self.blocks = nn.ModuleList(Block(sizes) for _ in range(sizes.layers))

    def feature_embeddings(self) -> Tensor:
        """Returns (F, width) the embeddings that identify which feature a token stands for."""
        return self.embed_feature

    def tokens(self, values: Tensor, features: Tensor) -> Tensor:
        """(B, T + 1, width): the start token, then one for each of `features` (B, T)."""
        # Centre and stretch the value, so that at initialisation its embedding weighs as much as
        # the feature's.
        embedded = self.embed_value((values[..., None] - 0.5) * 6)
        named = nn.functional.embedding(features, self.feature_embeddings())
        tokens = (embedded.tanh() if self.tanh else embedded) + named
        return self.dropout(torch.cat([self.start.expand(len(values), 1, -1), tokens], 1))

    def causal(self, values: Tensor, features: Tensor, present: Tensor | None = None) -> Tensor:
        """(B, T + 1, width): as a decoder, the encoding of each prefix of `features` (B, T).

        A feature that is not `present` leaves the encoding as it was before it.
        """
        tokens = self.tokens(values, features)
        places = torch.arange(tokens.shape[1], device=tokens.device)
        visible = places <= places[:, None]
        if present is not None:
            present = nn.functional.pad(present, (1, 0), value=True)
            visible = visible & present[:, None, None]
        for block in self.blocks:
            tokens = block(tokens, visible, len(places))
        if present is not None:
            tokens = tokens.take_along_dim((places * present).cummax(1).values[..., None], 1)
        return self.norm(tokens)

    def trimmed(self, values: Tensor, features: Tensor, present: Tensor | None = None) -> Tensor:
        """The thesis's Algorithm 3: encodes each row as (B, width), from some of its features only.

        `features` (B, T) are their indices, and `values` (B, T) their values in [0, 1]. Tokens that
        are not `present` get no attention.
        """
        tokens = self.tokens(values, features)
        visible = None
        if present is not None:
            visible = nn.functional.pad(present, (1, 0), value=True)[:, None, None]
        for block in self.blocks:  # nothing reads the other tokens of the last layer
            tokens = block(tokens, visible, 1 if block is self.blocks[-1] else tokens.shape[1])
        return self.norm(tokens[:, 0])

    def masked(self, x: Tensor, present: Tensor) -> Tensor:
        """The thesis's Algorithm 2: encodes all F tokens, but attends to no missing one."""
        features = torch.arange(x.shape[1], device=x.device).expand_as(x)
        return self.trimmed(torch.where(present, x, 0), features, present)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        """The same result as `masked`, but quicker: each row's missing tokens are cut off.

        Rows are sorted by their number of known features, so that a chunk needs little padding.
        """
        counts, order = present.sum(1).sort()
        features = present.byte().argsort(dim=1, descending=True, stable=True)
        x, present = torch.where(present, x, 0).gather(1, features), present.gather(1, features)
        size, widths = (4096 if x.is_cuda else 256), counts.tolist()
        summaries = x.new_empty(len(x), self.start.shape[-1])
        for start in range(0, len(x), size):
            rows, cut = order[start : start + size], slice(max(widths[start : start + size]))
            summaries[rows] = self.trimmed(x[rows, cut], features[rows, cut], present[rows, cut])
        return summaries
