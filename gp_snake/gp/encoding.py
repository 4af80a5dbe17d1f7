"""What is bred need not be what is played: a problem may have operators work on a shorter form."""

from collections.abc import Sequence

from gp_snake.gp.language import Tree


class Encoding:
    """Between *genes*, which operators vary, and programs, which are scored and stored.

    Both are trees of the problem's primitive set. This, the usual encoding, keeps them the same.
    """

    demand = ""
    """What a program must do to have genes, as in "it does not ..."."""

    counting = ""
    """How genes are counted, as in "it has 19 nodes..."."""

    def programs(self, genes: Sequence[Tree]) -> Sequence[Tree]:
        return genes

    def genes(self, programs: Sequence[Tree]) -> Sequence[Tree]:
        """The inverse of `programs`. A tree that has no genes gets those of another program."""
        return programs
