"""The words that requests are made of."""

from onrecord.patterns import words

ADDING = words(
    "add create write implement introduce define make put include append insert expose generate scaffold"
)
REMOVING = words("remove delete drop strip kill purge nuke scrap ditch eliminate retire rip")
CHANGING = words(
    "update change edit modify touch adjust tweak rewrite reword refactor extend bump raise lower increase decrease"
    " reduce set rename replace swap switch move convert migrate port document mention list link register wire note"
    " describe record translate sort wrap pass pin upgrade downgrade enable disable turn give extract split merge"
    " simplify clean tidy format apply use export import log cap limit shorten cut hook annotate decorate mark"
    " regenerate get call name show display hide return handle support allow validate improve optimize optimise build"
    " start"
)
FIXING = words("fix repair correct patch resolve address debug solve")
EDITING = ADDING | REMOVING | CHANGING | FIXING
LOOKING = words(
    "explain tell review read look check see find investigate analyse analyze summarise summarize walk diagnose audit"
    " compare inspect answer think figure report suggest propose run commit push verify test"
)
RETRACTING = words("take revert undo forget scratch skip ignore disregard cancel restore nevermind")
LIMITING = words(
    "don't dont do never no only just leave keep stay stick avoid nothing hands without restrict confine"
)
# Verbs that are nouns as often, so that "and" before one may only continue a list.
NOUNS_TOO = words(
    "build test log import export format name support port patch record report review audit check call"
)

ASSENTING = words(
    "yes yep yeah yup y ok okay sure go do apply proceed lgtm sounds looks continue ship option approach plan agreed"
    " approved fine works second third latter former suggestion suggested proposed said way let's"
)
POLITE = words(
    "please pls plz ok okay also now then and but oh hmm hm um so well hey hi btw actually wait sorry yes yeah yep"
    " first next finally lastly plus kindly thanks great cool good nice right alright again quickly simply"
    " additionally obviously definitely absolutely however though correction oops fyi ugh meh ah hiya anyway"
)
DETERMINERS = words(
    "the a an any all my our your their this that these those both each every of either some its"
)
PRONOUNS = words("it them that this those these")
SUBJECTS = words(
    "i i'll i'd i'm i've we we'll we're you it it's its that's thats they they're there those he she"
)
AUXILIARIES = words(
    "is are was were should must needs need can can't cannot will won't has have stays stay owns belongs gets"
    " shouldn't mustn't isn't aren't doesn't does remains"
)
# Words that say nothing of what a change is about.
EMPTY = (
    POLITE
    | DETERMINERS
    | SUBJECTS
    | AUXILIARIES
    | LIMITING
    | words(
        "to in on at for from with by as or not be into too when if what which how why where them there here new"
        " file code thing other else more same one out up about after before than like want would could let me us"
        " add change update make fix set use get put edit touch sure go ahead still instead self return def const"
    )
)

SPELLINGS = {
    "dont": "do not", "don't": "do not", "donot": "do not", "dnt": "do not", "do'nt": "do not", "never": "do not",
    "shouldn't": "should not", "shouldnt": "should not", "mustn't": "must not", "mustnt": "must not",
    "can't": "can not", "cant": "can not", "cannot": "can not", "w/o": "without", "w/": "with", "teh": "the",
    "u": "you", "ur": "your", "&": "and", "→": "->", "=>": "->", "-->": "->", "as-is": "as is", "lets": "let's",
    "off-limits": "off limits", "readonly": "read-only", "dependancies": "dependencies", "dependancy": "dependency",
    "depedencies": "dependencies", "anythin": "anything", "tuch": "touch", "toch": "touch", "rm": "remove",
    "evrywhere": "everywhere", "everwhere": "everywhere", "shoud": "should", "shld": "should", "nvm": "nevermind",
}  # fmt: skip
