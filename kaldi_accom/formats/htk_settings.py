"""The names that HTK 3.4.1 reads from a config, and those of them that we cannot obey."""

from collections.abc import Collection, Iterator

from kaldi_accom.formats.htk_config import HtkConfig, Setting

# We obey these, or they change no number: they concern tracing, live audio, or work that no tool here does.
_ACCEPTED = """
SOURCEKIND SOURCEFORMAT SOURCERATE TARGETKIND TARGETFORMAT TARGETRATE WINDOWSIZE ZMEANSOURCE PREEMCOEF
USEHAMMING DOUBLEFFT USEPOWER NUMCHANS LOFREQ HIFREQ WARPFREQ WARPLCUTOFF WARPUCUTOFF LPCORDER COMPRESSFACT
NUMCEPS CEPLIFTER CEPSCALE RAWENERGY ENORMALISE ESCALE SILFLOOR DELTAWINDOW ACCWINDOW THIRDWINDOW SIMPLEDIFFS
STEREOMODE BYTEORDER HEADERSIZE SAVECOMPRESSED SAVEWITHCRC NATURALREADORDER NATURALWRITEORDER
SOURCELABEL STRIPTRIPHONES NONUMESCAPES SAVEBINARY KEEPDISTINCT UPDATEMEANS MINVARFLOOR DISCOUNT
MINFORPROB FORCEOUT ALLOWCXTEXP FORCECXTEXP FORCELEFTBI FORCERIGHTBI ALLOWXWRDEXP CFWORDBOUNDARY
IGNORECASE MAXWORDLEN NISTSCORE PHONELABEL PHRASELABEL REFLEVEL SPEAKERMASK STRIPCONTEXT TESTLEVEL

TRACE ABORTONERR MAXTRYOPEN PROTECTSTAKS BINARYACCFORMAT CHKHMMDEFS ALLOWOTHERHMMS SAVEGLOBOPTS
AUDIOSIG LINEIN MICIN LINEOUT PHONESOUT SPEAKEROUT VOLUMETYPE RECOUTPREFIX RECOUTSUFFIX
MEASURESIL OUTSILWARN SPEECHTHRESH SILENERGY SILMARGIN SILSEQCOUNT SILGLCHCOUNT SPCSEQCOUNT SPCGLCHCOUNT
FOURTHWINDOW VQTABLE FORCEPKIND USEOLDXFORMCVN FACTORLM REMDUPPRON STARTSUBLAT ENDSUBLAT MARKSUBLAT
DISCRETELZERO PDE1BLOCKEND PDE2BLOCKEND PDETHRESHOLD1 PDETHRESHOLD2 HSKIPSTART HSKIPEND ALIGNCOMPLEVEL
APPLYVFLOOR MMFIDMASK TIEDMIXNAME TREEMERGE USELEAFSTATS USEMODELNAME STARTWORD ENDWORD
ADAPTKIND BASECLASS BLOCKSIZE REGTREE SPLITTHRESH TRANSKIND USEBIAS INXFORMMASK PAXFORMMASK KEEPXFORMDISTINCT
MAPTAU MINEGS MINOBS MINVAR MIXWEIGHTFLOOR SAVEBASECLASS SAVEINPUTXFORM SAVEREGTREE SAVESPKRMODELS
"""
_FILTERS = "HWAVE HPARM HLANGMOD HMMLIST HMMDEF HLABEL HNET HDICT"
_NORMALISATION = (
    "CMEANDIR CMEANMASK CMEANPATHMASK VARSCALEFN VARSCALEDIR VARSCALEMASK VARSCALEPATHMASK "
    "SIDEXFORMMASK SIDEXFORMEXT MATTRANFN MATTRAN"
)
# By the module that reads them, with the only value that we can obey (None: no value).
_LACKING: dict[str, dict[str, bool | float | str | None]] = {
    "HSHELL": {"EXTENDFILENAMES": True}
    | dict.fromkeys(name + end for name in _FILTERS.split() for end in ("FILTER", "OFILTER")),
    "HPARM": dict.fromkeys(("USESILDET", "V1COMPAT", "HIGHDIFF"), False)
    | dict.fromkeys(("ADDDITHER", "SILDISCARD", "SELFCALSILDET"), 0.0)
    | dict.fromkeys(_NORMALISATION.split()),
    "HWAVE": {"NSAMPLES": None},
    "HLABEL": {
        "V1COMPAT": False,
        "TARGETLABEL": "HTK",
        "HTKLABELTIMESCALE": 1.0,
        "TRANSALT": 0,
        "TRANSLEV": 0,
        "LABELSQUOTE": None,
    },
    "HMODEL": {"HMMSETKIND": None, "ORPHANMACFILE": "newMacros", "REORDERCOMPS": False},
    "HTRAIN": {"MAXCLUSTITER": 10, "MINCLUSTSIZE": 3, "STREAMPROJECTION": False},
    "HFB": {"PDE": False, "PRUNEINIT": None, "PRUNEINC": None, "PRUNELIM": None},
    "HNET": {"ADDSILPHONES": None},
    "HLM": {"RAWMITFORMAT": False},
    "HCOPY": {"SAVEASVQ": False, "NSTREAMS": 1},
    "HREST": {"VDEFUNCT": 0.0},
    "HEREST": {"VARFLOORPERCENTILE": 0.0, "LABFILEMASK": None, "UPDATEMODE": None}
    | dict.fromkeys(
        f"ALIGN{end}" for end in ("HMMLIST", "MODELMMF", "MODELDIR", "MODELEXT", "XFORMDIR", "XFORMEXT")
    ),
    "HVITE": {"LABFILEMASK": None},
    "HPARSE": {"V1COMPAT": False},
}
_NAMES = {*_ACCEPTED.split(), *(name for names in _LACKING.values() for name in names)}
_OTHER_MODULES = (
    "HADAPT HARC HAUDIO HBUILD HCOMPV HDECODE HDICT HDMAN HFBLAT HGRAF HHED HINIT HLAT HLED HLIST HLRESCORE "
    "HLSTATS HMAP HMATH HMEM HMMIREST HPARM1 HPARM2 HQUANT HREC HRESULTS HSGEN HSIGP HSLAB HSMOOTH HUTIL HVQ"
)


def unknown_settings(config: HtkConfig) -> Iterator[str]:
    """The lines that HTK passes over in silence, most often through a misspelling."""
    for setting in _in_force(config):
        if setting.module not in ("", *_LACKING, *_OTHER_MODULES.split()):
            yield f"{setting.place}: HTK has no module {setting.module}, so the line has no effect."
        elif setting.name not in _NAMES:
            from difflib import get_close_matches

            similar = get_close_matches(setting.name, _NAMES, 1, 0.75)
            hint = f" Did you mean {similar[0]}?" if similar else ""
            yield f"{setting.place}: the setting {setting.name} is unknown, and has no effect.{hint}"


def unsupported_settings(config: HtkConfig, modules: Collection[str]) -> Iterator[str]:
    """The lines by which these modules of HTK would give other numbers than ours."""
    for setting in _in_force(config):
        for module in ("HSHELL", *modules):
            lacking = _LACKING.get(module, {})
            if setting.name in lacking and config.find(setting.name, module) is setting:
                only = lacking[setting.name]
                if only is None or setting.like(only) != only:  # type: ignore[type-var]
                    line = f"{setting.name} = {setting.text}"
                    yield f"{setting.place}: {line} is not supported. Remove the line."
                    break


def _in_force(config: HtkConfig) -> Collection[Setting]:
    return {(setting.module, setting.name): setting for setting in config.settings}.values()
