"""Fuzzes the parsers that widetree wrote itself. Needs `pip install atheris`.

Usage: python tests/fuzz_readers.py KIND -max_total_time=60

KIND is a key of SEEDS. Any outcome but a Dataset or a one-line WidetreeError stops the run, and
libFuzzer saves the input in the current folder.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["widetree.io"]):
    from widetree._runtime.errors import WidetreeError
    from widetree.io.reading import read
    from widetree.io.sample_sheets.annotate import annotate
    from widetree.matrices.dataset import Dataset

SEEDS = {
    "csv": [
        'Title\n\ngene,Entrez,a,"b,c"\nclass,,u,v\nx,7,1.5,NA\ny,8,3,4\nTotal,,4.5,4\n',
        "a;b\nx;1,5;2\ny;3;4.000,5\n",
        "arm,u,,v,\nhours,6,24,6,24\ngene,,,,\nx,1.5,2,3,4\ny,5,6,7,#REF!\n",
        "arm,rep,a,b\nu,1,1.5,2\n,2,3,4\nv,1,5,6\n,2,7,8\n",
        ",a,b\nx,TRUE,FALSE\ny,NA,TRUE\n",
        "Protein IDs,Intensity,LFQ intensity a,Reverse\nx,1,2,\ny,3,4,+\n",
        "Protein.Group,Genes,N.Sequences,a.raw,b.raw\nx,g,1,2,\ny,,3,4,5\n",
        "# x y\n1 2\n3 4\n",
        "\ta\tb\na\t0\t1\nb\t1\t0\n",
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta\nx\t1\t2\t3\t+\t4\t5\n",
        "Hugo_Symbol\tEntrez_Gene_Id\ta\tb\nx\t1\t2\t3\n",
    ],
    "gct": [
        "#1.2\n1\t2\nName\tDescription\ta\tb\nx\tna\t1\t2\n",
        "#1.3\n1\t2\t1\t1\nid\tr\ta\tb\nc\t\tu\tv\nx\tna\t1\t2\n",
    ],
    "geo": [
        '!Sample_characteristics_ch1\t"k: u"\t"k: v"\n!series_matrix_table_begin\n'
        '"ID_REF"\t"a"\t"b"\n1\t2\t3\n!series_matrix_table_end\n'
    ],
    "cdt": ["GID\tID\tNAME\tGWEIGHT\ta\nAID\t\t\t\tARRY0X\nEWEIGHT\t\t\t\t1\nGENE0X\tx\t\t1\t2\n"],
    "dist": ["3\nA\nB b       1.0\nC 2 3\n", "2\nA 0\n 1.5\nB\t1.5\t0\n"],
    "fps": ["#FPS1\n#num_bits=10\n0102\ta\n8000\tb\n"],
    "cls": ["2 2 1\n# u v\n0 1\n", "#numeric\n#t\n1 2\n"],
    "sheet": ["Title\nname,kind\na,u\nb,v\n", '"kind"\n"a" "u"\n"b" "v"\n'],
}


def check(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    try:
        if path.suffix in (".cls", ".sheet"):
            result = annotate(Dataset(np.eye(2), ["a", "b"]), path)
        else:
            result = read(path, ask=lambda _: ("rows", "columns")[len(content) % 2])
    except WidetreeError as error:
        assert len(str(error).splitlines()) == 1, repr(error)
    else:
        assert isinstance(result, Dataset)


def main(kind: str, *options: str) -> None:
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        path, corpus = Path(folder, f"input.{kind}"), Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(SEEDS[kind]):
            (corpus / str(number)).write_text(seed)
            for length in range(len(seed) + 1):
                check(path, seed[:length].encode())
        atheris.Setup([sys.argv[0], str(corpus), *options], lambda content: check(path, content))
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
