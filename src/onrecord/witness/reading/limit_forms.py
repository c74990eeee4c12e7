"""The forms in which people set limits. Each reads a clause's plain text; `what` is the phrase that names files."""

from onrecord.patterns import Pattern

_ALTER = (
    r"(?:touch|(?:hand.)?edit|modify|chang|alter|updat|overwrit|regenerat)(?:e|ing)?"
    r"|(?:go )?(?:mess|fiddl|tamper|pok)(?:e|ing)?(?: around)? (?:with|in)|go (?:anywhere )?near"
    r"|writ(?:e|ing) to|mak(?:e|ing) (?:any )?(?:changes?|edits|modifications) (?:to|in|under)"
)
_ACT = rf"(?:{_ALTER}|(?:delet|remov|renam|mov|creat|add|writ|refactor|rewrit|reformat)(?:e|ing)?)"
_STILL = (
    r"(?:alone|untouched|unchanged|unmodified|intact|frozen|be|the same"
    r"|(?:exactly |just )?(?:as|how|the way) (?:it|they)?\W?(?:is|are|was|were))"
)
DO_NOT = Pattern(
    rf"do not (?:even |actually )?(?P<acts>{_ACT}(?:(?:,|,? or|/) ?{_ACT}){{0,4}}) (?P<what>.+)",
    "do",
)
BANS = (
    Pattern(
        rf"(?:leave|keep) (?P<what>.+?) (?:completely |totally )?(?:{_STILL}|out of (?:it|this))(?P<rest>\W.*)?",
        "leave keep",
    ),
    Pattern(
        r"(?:leave(?: alone)?|avoid|(?:keep (?:your )?)?hands off(?: of)?"
        r"|(?:stay|keep|steer) (?:out of|away from|clear of|off)) (?P<what>.+)",
        "leave avoid hands stay keep steer",
    ),
    Pattern(
        r"(?:no|zero|without(?: any)?|do not want any) (?:\w+ )?(?:changes?|edits?|modifications?) "
        r"(?:to|in|under|inside|(?=outside)) ?(?P<what>.+)",
        "no zero without",
    ),
    Pattern(r"no (?P<what>.+?) (?:changes?|edits?|modifications?)(?P<rest>\W.*)?", "no"),
    Pattern(
        r"nothing (?P<what>(?:in|under|inside|outside) .+?) (?:should|may|must|can|is to|gets?) "
        r"(?:change|(?:be )?\w+ed)",
        "nothing",
    ),
    Pattern(
        r"(?:(?:i|we) )?do not want (?P<what>.+?) (?:touched|changed|modified|edited|to change)",
        "want",
    ),
    Pattern(
        r"(?P<what>.+?):? (?:(?:is|are) (?:strictly |all )?)?(?:off limits|out of (?:scope|bounds)|a no-go"
        r"|not to be \w+ed|not yours)(?P<rest>\W.*)?",
        "limits scope bounds no-go not",
    ),
    Pattern(
        r"(?P<what>.+?) (?:must|should|may|can|shall) (?:do )?not "
        r"(?:change|(?:be|get) (?:touch|chang|modifi|edit|alter)ed)(?P<rest>\W.*)?",
        "not",
    ),
    Pattern(
        rf"(?P<what>.+?) (?:(?:must|should|has to|have to|needs? to) )?(?:stays?|remains?|be left) {_STILL}"
        r"(?P<rest>\W.*)?",
        "stay remain left",
    ),
)
EXCEPT = Pattern(
    r",? \(?(?:except(?: for)?|other than|apart from|besides|aside from|but(?! not)|excluding|outside(?: of)?|beyond) "
)
READ_ONLY = Pattern(
    r"(?:this is |it's |stay |keep it )?read.only(?: (?:task|review|mode|question|for now|please))?"
    r"|(?:make |i want )?no (?:file )?(?:changes|edits|modifications|fixes)"
    r"(?: (?:yet|for now|at all|needed|to anything))?"
    r"|(?:change|touch|edit|modify) nothing|do not mak(?:e|ing) (?:any )?(?:file )?(?:changes?|edits|modifications)"
    r"(?: yet| for now)?"
    r"|do not (?:fix|implement|apply|change|edit|write)(?:ing)?(?: (?:it|them|this|anything))? (?:just )?yet"
    r"|do not (?:fix|implement) (?:it|anything)"
    r"|no need to (?:change|edit|fix|touch) anything",
    "only no",
)
EVERYTHING = Pattern(
    r"(?:anything|a thing|everything|(?:any |a single |the )?files?|any of (?:it|the files)|the repo)"
)
THE_REST = Pattern(
    r"(?:anything|everything|anywhere) else|(?:any |the |all |every )?other files?|the (?:rest|others)(?: of the \w+)?"
)
NOTHING_ELSE = Pattern(
    r"(?:(?:change|touch|edit|modify|do) )?(?:nothing|nowhere) (?:else|more)"
    r"(?: (?:should|may|must|needs to)(?: need to)? change| changes)?"
    r"|no other (?:files?|changes|edits)(?: \w+){0,3}"
    r"|no (?:\S+ )?(?:changes|edits) (?:elsewhere|anywhere else)|do not do anything else",
    "nothing nowhere other else",
)
ONLY = (
    Pattern(rf"(?:only|just) (?:{_ALTER}|work (?:in|on|inside|within)) (?P<what>.+)", "only just"),
    Pattern(rf"(?:{_ALTER}|work (?:in|on)) (?:only (?P<what>.+)|(?P<also>.+) only)", "only"),
    Pattern(r"(?:work|stay) only (?:in|inside|within|under) (?P<what>.+)", "only"),
    Pattern(
        r"(?:keep|limit|restrict|confine|scope|contain) (?:all |any )?(?:the |your |this )?"
        r"(?:changes?|edits?|diff|it|this|work|fix|pr|yourself|everything)"
        r" (?:(?:limited|confined|contained|scoped) )?(?:to|in|inside|within|under)(?: of)? (?P<what>.+?)(?: only)?",
        "keep limit restrict confine scope contain",
    ),
    Pattern(
        r"(?:stay (?:in|inside|within|under)|stick to|scope(?: is|:)|(?:limit|restrict) to) (?:only |just )?"
        r"(?P<what>.+?)(?: only)?",
        "stay stick scope limit restrict",
    ),
    Pattern(
        r"(?:all |the |your )?(?:changes?|edits|diff|fix|everything|this(?: pr)?|it) (?:(?:should|must|has to) )?"
        r"(?:(?:be |is |are )(?:limited|confined|restricted) to|stays? (?:in|inside|within)"
        r"|only (?:touch(?:es)?|be in|go in|affect)|(?:be |go )?(?:only in|in(?=.* only$))) (?P<what>.+?)(?: only)?",
        "limited confined restricted stay only",
    ),
    Pattern(
        r"the only files? (?:you may|that should) change (?:is|are) (?P<what>.+)"
        r"|(?P<also>.+) (?:is|are) the only files? (?:you may|that should) change",
        "only",
    ),
    Pattern(
        r"only (?P<what>.+?) (?:should|may|can|needs? to|is allowed to) (?:change|be \w+ed)", "only"
    ),
    Pattern(
        r"(?:(?:this|it) (?:is|should be) |it's |keep (?:it|this) )?(?:an? )?(?:in )?(?P<what>.+?)"
        r"(?: changes?)?[ -]only(?: (?:change|fix|pr|edit)s?)?",
        "only",
    ),
    Pattern(r"only (?:in |inside |under |on )?(?P<what>.+)", "only"),
)
ONLY_THERE = Pattern(
    r"(?P<thing>.+?),? (?:(?:only|just) (?:in|inside|under) (?P<what>.+)"
    r"|(?:in|inside|under|to) (?P<also>\S+(?: \S+){0,3}) only)",
    "only just",
)
ONLY_THING = Pattern(
    r"(?:(?:only|just) (?:change |touch |edit |update |fix |modify )?"
    r"|(?:change|touch|edit|update|modify) (?:only|just) )(?P<thing>.+)",
    "only just",
)
_LIBRARIES = (
    r"(?:dep(?:endenc(?:y|ies)|s)?|packages?|librar(?:y|ies)|libs?|crates?|gems?"
    r"|(?:npm|go|third.party|external) modules?)\b"
)
NO_DEPENDENCIES = Pattern(
    r"(?:^(?:no|zero|avoid(?: adding)?)|\b(?:without|with (?:no|zero))|^(?:i |we )?do not "
    r"(?:want|(?:add|install|introduc|pull|bring|us|import|reach for)(?:e|ing)?(?: in)?(?: or \w+)?))"
    r"(?: (?:any|an?|new|more|extra|additional|another|other|external|third.party|3rd.party|npm|pip|python|go"
    rf"|runtime|outside|anything to(?: the)?)){{0,4}} {_LIBRARIES}"
    r"(?! (?:injection|on|between|cycle|upgrade|update|bump|name))"
    r"|^do not (?:(?:npm|pip) )?install(?:ing)? anything|^no (?:npm|pip) installs?"
    r"|\b(?:(?:only|just)(?: use| using)?|stick (?:to|with)) (?:the )?(?:python |go )?"
    r"(?:std ?lib|standard lib(?:rary)?|built-?ins|(?:existing|current) dep\w+)"
    r"|\b(?:std ?lib|standard lib(?:rary)?|built-?ins|existing dep\w+)[ -]only",
    "dep package lib crate gem module install built",
)
ADDS_NEW = Pattern(
    r"(?:to (?:add|create)|for adding|adding) (?:an? )?new\b.*|(?:an? )?new (?:one|file)s?", "new"
)
NO_NEW = Pattern(
    r"no (?:new|extra|additional) (?P<what>.+)|no (?P<gone>(?:file )?deletions|deleted files)", "no"
)
KEEP = Pattern(r"(?:keep|preserve) (?P<what>.+)", "keep preserve")
_TOKEN = r"(?:(?:#|//) )?[^\s,]+"
AVOID = Pattern(
    r"(?:do not (?:us|call|add|introduc|import)(?:e|ing)?|no|avoid) (?:any |an? |new )?"
    rf"(?P<what>{_TOKEN}(?:(?:,|,? n?or) {_TOKEN}){{0,4}})(?: (?:calls?|statements?|comments?|anywhere|here))?"
)
