"""The two-way pairwise ranking loss of Kiros et al., and VSE++'s hardest-negative form."""

from torch import Tensor


def hinge_loss(scores: Tensor, matches: Tensor, margin: float, hardest: bool = False) -> Tensor:
    """The mean over pairs of their hinges against other captions and other images.

    `scores[i, j]` compares image i with caption j, and pair i is on the diagonal. `matches[i, j]`
    is true where they belong together, as duplicates do; those are nobody's negatives.
    """
    positives = scores.diagonal()
    other_captions = (margin + scores - positives[:, None]).clamp(min=0).masked_fill(matches, 0)
    other_images = (margin + scores - positives[None, :]).clamp(min=0).masked_fill(matches, 0)
    if hardest:
        return (other_captions.amax(dim=1) + other_images.amax(dim=0)).mean()
    return (other_captions.sum(dim=1) + other_images.sum(dim=0)).mean()
