"""Headings that mark a row or column as annotation, even when it holds numbers."""

import re

_IDENTIFIER = re.compile(
    r"(?:gene|probe(?:set)?|feature|transcript|protein|entrez(?:gene)?|ncbi(?:gene)?|locus|clone"
    r"|sample|patient|subject|cell(?:line)?|compound|molecule|otu|tax|row|hugo|ensembl(?:gene)?)?"
    r"(?:s|ids?|idref|identifier|names?|symbol|no|number)?"
    r"|index|unnamed0|barcode|accession|uid|uniqid|y?orf|cid|locuslink"
)
_ABOUT_FEATURES = re.compile(
    r".*entrez.*|gweight|gorder|description|cytoband|chr(?:om(?:osome)?)?(?:name)?|seqnames?|strand"
    r"|(?:gene|tx|chrom|transcript|exon|eff(?:ective)?)?(?:start|end|stop|length|width)"
    r"(?:position|pos|bp)?|position|(?:percent(?:age)?)?gccontent"
    r"|basemean|log2?(?:fc|foldchange)|lfcse|pval(?:ue)?|padj|adjpval|qvalue|fdr"
)
_CLASS = re.compile(
    r"class(?:es)?|labels?|group|batch|cluster|target|condition|phenotype|(?:sub|cell)?type"
    r"|treatment|replicate"
)
_SEX = ("sex", "gender")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TELLING_WORD = re.compile(
    r"id|index|len|length|width|size|start|end|pos|position|peptides?|psms?|sequences|coverage"
    r"|counts?|num|number|tokens|score|pval|p?value|padj|qval|fdr|fc|fold|stat|weight|mw|mass|kda"
    r"|mz|rt|charge|mean|average|avg|median|sd|stdev|variance|total|sum|percent|pct|age|bmi"
    r"|years?|months?|days?|sex|gender|dose|time|stage|grade|purity|rin|depth|batch|plate|status"
    r"|y|outcome|response"
)
_COVARIATE = re.compile(r"age(?:years)?|dose|time(?:point)?|stage|grade|eweight|eorder")
_SUMMARY = re.compile(
    r"(?i:(?:grand )?totals?:?|sum)|__[a-zA-Z_]+|N_(?:unmapped|multimapping|noFeature|ambiguous)"
)


def key(heading: str) -> str:
    """Reduce a heading to its lower-case letters and digits."""
    return re.sub(r"[\W_]", "", heading.lower())


def is_identifier(heading: str) -> bool:
    """Say whether a heading, which may be empty, stands over names."""
    plain = key(heading)
    gene = heading in ("IDS", "Ids")
    named = len(plain) != 1 and not gene and _IDENTIFIER.fullmatch(plain) is not None
    return named or re.search(r"[ _.](?i:id)$|[a-z]I[dD]$", heading.strip()) is not None


def describes_features(heading: str) -> bool:
    return _ABOUT_FEATURES.fullmatch(key(heading)) is not None


def describes_samples(heading: str) -> bool:
    return is_class(heading) or key(heading) in _SEX


def is_class(heading: str) -> bool:
    return _CLASS.fullmatch(key(heading)) is not None


def is_about_subjects(heading: str) -> bool:
    """Say whether a heading is one like "age", which is data in some tables and not in others."""
    return is_covariate(heading) or key(heading) in _SEX


def is_key(heading: str, first: bool) -> bool:
    """Say whether a column's whole numbers are identifiers. Those under "tax" need not be."""
    endings = ("id", "ids", "index", "unnamed0", "no", "number", "identifier")
    return bool(heading) and is_identifier(heading) and (first or key(heading).endswith(endings))


def words(heading: str) -> list[str]:
    """Split a heading into lower-case words, at punctuation, digits and capitals."""
    return [word.lower() for word in _WORD.findall(heading)]


def telling_words(heading: str) -> set[str]:
    """Return the words of a heading that are usual in annotation and rare in names."""
    unnumbered = re.sub(r"[A-Za-z]+\d+", " ", heading)  # Stat1 is a gene, and day3 a sample
    return set(filter(_TELLING_WORD.fullmatch, words(unnumbered)))


def is_covariate(name: str) -> bool:
    """Say whether a row of any numbers, next to the header, describes the samples."""
    return _COVARIATE.fullmatch(key(name)) is not None


def is_summary(name: str) -> bool:
    """Say whether a name marks a total, or the unassigned reads of HTSeq or STAR."""
    return _SUMMARY.fullmatch(name) is not None


def add_label(labels: dict[str, list[str]], heading: str, texts: list[str]) -> None:
    """Add an annotation under its heading, numbered if that is taken."""
    heading = heading.strip() or "label"
    unique, number = heading, 1
    while unique in labels:
        number += 1
        unique = f"{heading} {number}"
    labels[unique] = texts
