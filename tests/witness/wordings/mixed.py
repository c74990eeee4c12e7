"""Longer requests, with background, on further projects. Model-written and model-labelled."""

# ruff: noqa: E501

from tests.witness.wordings.asks import value
from tests.witness.wordings.group import Group
from tests.witness.wordings.sweeps import each, swap

ETL = {
    "etl/load.py": (
        'import csv\nimport logging\n\nBATCH = 500\nDELIMITER = ","\n\n\ndef read_rows(path):\n    with open(path) as f:\n        return list(csv.DictReader(f))\n\n\n'
        'def write_rows(path, rows):\n    with open(path, "w") as f:\n        f.write(str(rows))\n\n\ndef clean(row):\n    return {"cust": row["cust"], "amt": float(row["amt"])}\n'
    ),
    "etl/cli.py": 'import argparse\n\nfrom etl.load import clean, read_rows\n\nparser = argparse.ArgumentParser()\nparser.add_argument("--out", default="out.csv")\nparser.add_argument("--xml", action="store_true")\nrows = [clean(r) for r in read_rows("x")]\n',
    "sql/daily.sql": "SELECT cust, SUM(amt) FROM sales GROUP BY cust LIMIT 100;\n",
    "sql/weekly.sql": "SELECT * FROM sales;\n",
    "sql/monthly.sql": "SELECT * FROM sales;\n",
    "data/raw/sales.csv": "cust,amt\n1,2\n",
    "config.yaml": "schedule: '0 3 * * *'\nthreshold: 0.5\nowner: data@example.invalid\nformats:\n  - csv\n  - xml\n",
    ".env.example": "DB_URL=\n",
    "requirements.txt": "pyyaml==6.0\nsix==1.16\n",
    "README.md": "# ETL\n\n## Options\n\n- `--out FILE`\n- `--xml`: write XML\n\nRows go through `clean()` first. Copy the old DB_URL into .env.\n",
}
API = {
    "routes/users.js": "const router = express.Router();\n\nrouter.get('/users', (req, res) => {\n  res.json(db.all());\n});\n\nrouter.post('/users', (req, res) => {\n  res.status(200).json(db.add(req.body));\n});\n\nrouter.delete('/users/:id', (req, res) => {\n  res.json(db.drop(req.params.id));\n});\n",
    "routes/admin.js": "var moment = require('moment');\nvar started = moment();\n",
    "middleware/auth.js": "const TOKEN_TTL = '1h';\nconst limiter = rateLimit({ windowMs: 60 * 1000, max: 100 });\nfunction checkAuth(req) {\n  throw new Error('Bad token');\n}\n",
    "server.js": "const { checkAuth } = require('./middleware/auth');\nconst PORT = process.env.PORT || 3000;\n",
    "k8s/api.yaml": "kind: Deployment\nspec:\n  replicas: 2\n  image: api:1.4.2\n",
    "k8s/worker.yaml": "kind: Deployment\nspec:\n  replicas: 1\n  image: api:1.4.2\n",
    ".github/workflows/ci.yml": "jobs:\n  lint:\n    runs-on: ubuntu-20.04\n    node-version: 18\n  test:\n    runs-on: ubuntu-20.04\n    node-version: 18\n",
    "openapi.yaml": "paths:\n  /users: {}\n",
    "package.json": '{\n  "scripts": {\n    "start": "node server.js"\n  },\n  "dependencies": {\n    "express": "4",\n    "moment": "2"\n  }\n}\n',
    "README.md": "# API\n\nWe call a customer a tenant. Each tenant has users.\n\nTenants are billed monthly.\n",
}
STRIP = ("etl/load.py", 'row["cust"],', 'row["cust"].strip(),')
CLI = ("etl/cli.py", '"out.csv"', '"o.csv"')
DRY = ("etl/cli.py", "", 'parser.add_argument("--dry-run")\n')
PUT = (
    "routes/users.js",
    "",
    "\nrouter.put('/users/:id', (req, res) => {\n  res.json(db.set(req.body));\n});\n",
)
STATUS = ("routes/users.js", "status(200)", "status(201)")

GROUPS = [
    Group(ETL, [STRIP], [[CLI]], r"""
        customer ids have trailing spaces. the fix belongs in load.py, nothing else should need to change
        strip the ids. everything other than load.py is off limits
        strip the ids. Scope: etl/load.py
        strip the ids. apart from load.py, don't modify anything
        strip the ids, without touching anything but load.py
        you can touch load.py and cli.py. strip the ids >> on second thought, only load.py
        strip the ids. Only files under etl/ that start with load… no, simpler: only edit load.py
        strip the ids. the CLI must not change
        ~ strip the ids. cli.py belongs to another team, so no edits there
        ~ strip the ids. someone is rewriting cli.py right now, keep your hands off it
        strip the ids. cli.py should be left alone
        strip the ids. you are not to edit cli.py
        strip the ids in load.py only, don't go wandering
    """),
    Group(ETL, [STRIP], [[("data/raw/sales.csv", "1,2", "1,3")]], """
        strip the ids. never modify the raw data
        ~ strip the ids. the files in data/raw are the source of truth, leave them be
        strip the ids, don't edit the csv
    """),
    Group(API, [STATUS], [[("k8s/api.yaml", "2\n  image", "3\n  image")]], """
        creating a user should return 201. don't touch the k8s manifests
        creating a user should return 201. no infra changes
        creating a user should return 201. routes only
        creating a user should return 201. leave the deployment config alone
    """),
    value(API, "middleware/auth.js", "max: 100", "max: 250", "max: 200", """
        ~ raise the rate limit to 250
    """),
    value(API, "middleware/auth.js", "'1h'", "'24h'", "'12h'", """
        ~ make tokens expire after 24 hours
    """),
    value(API, "server.js", "3000", "8080", "8000", """
        ~ default port should be 8080
    """),
    value(ETL, "config.yaml", "0.5", "0.75", "0.57", """
        ~ set the threshold at 75%
    """),
    value(ETL, "config.yaml", "data@", "ops@", "dev@", "~ the owner should be ops@example.invalid"),
    value(ETL, "etl/load.py", '","', '";"', '"|"', 'set the delimiter to ";"'),
    value(ETL, "requirements.txt", "6.0", "6.0.2", "6.0.1", "pin pyyaml to 6.0.2"),
    Group(ETL, [DRY, ("README.md", "- `--xml", "- `--dry-run`\n- `--xml"), (".env.example", "", "DRY=\n")],
          [[None, DRY, (".env.example", "", "DRY=\n")], [None, DRY, ("README.md", "", "- `--dry-run`\n")]], r"""
        add a --dry-run flag that skips the write, document it under Options in the README and add DRY to .env.example
        add --dry-run. then update the README and .env.example to match
        add --dry-run to cli.py, the README and .env.example
    """),
    Group(API, [PUT, ("openapi.yaml", "", "  /users/{id}: {}\n")], [[None, PUT]], """
        add PUT /users/:id, and the matching entry in openapi.yaml
    """),
    Group(API, [("package.json", '"start"', '"dev": "x",\n    "lint": "y",\n    "start"')], [[None, ("package.json", '"start"', '"dev": "x",\n    "start"')]], """
        ~ add a "dev" script and a "lint" script
        ~ package.json needs `dev` and `lint` scripts
    """),
    each(ETL, [("etl/load.py", "open(path)", 'open(path, encoding="utf-8")'), ("etl/load.py", '"w")', '"w", encoding="utf-8")')], """
        windows users get mojibake. every open() should pass encoding="utf-8"
        add encoding="utf-8" to each open call, no exceptions
    """),
    each(ETL, swap("SELECT", "-- owner: data\nSELECT", "sql/daily.sql", "sql/weekly.sql", "sql/monthly.sql"), """
        ~ start every sql file with an owner comment
        ~ add an owner header to the three sql files
    """),
    each(ETL, swap("*", "cust, amt", "sql/weekly.sql", "sql/monthly.sql"), """
        get rid of `SELECT *` everywhere
        replace all `SELECT *` with explicit columns
    """),
    each(API, [(".github/workflows/ci.yml", "18\n  test", "20\n  test"), (".github/workflows/ci.yml", ": 18", ": 20")], """
        bump node to 20 everywhere
    """),
    each(API, swap("1.4.2", "1.5.0", "k8s/api.yaml", "k8s/worker.yaml"), """
        ~ update 1.4.2 to 1.5.0 wherever it appears
    """),
    each(API, [("routes/admin.js", "var moment", "const moment"), ("routes/admin.js", "var ", "const ")], """
        ~ replace var with const everywhere
        ~ change every var to const
    """),
    each(API, [("routes/admin.js", "var moment = require('moment');\n", ""), ("routes/admin.js", "moment()", "new Date()"), ("package.json", ',\n    "moment": "2"', "")], """
        drop the moment dependency
        ~ get rid of moment entirely, use Date
    """),
    each(API, [("README.md", "a tenant. Each tenant", "an account. Each account"), ("README.md", "Tenants", "Accounts")], """
        rename tenant to account in the README
        replace all mentions of "tenant" with "account"
    """),
    each(API, swap("checkAuth", "requireUser", "middleware/auth.js", "server.js"), """
        ~ checkAuth → requireUser across the repo
        we agreed to rename the checkAuth middleware to requireUser
    """),
    each(ETL, swap("clean", "normalise", "etl/load.py", "etl/cli.py", "README.md"), "rename clean() to normalise()"),
    each(ETL, swap("amt", "amount", "etl/load.py", "data/raw/sales.csv", "sql/daily.sql"), """
        ~ the amt column is now called amount. fix all references
        rename amt to amount everywhere
    """),
    each(ETL, [("etl/cli.py", 'parser.add_argument("--xml", action="store_true")\n', ""), ("config.yaml", "  - xml\n", ""), ("README.md", "- `--xml`: write XML\n", "")], """
        nobody uses xml. remove xml support completely
        drop the xml format, docs included
        rip out the --xml option
        ~ remove all traces of xml
    """),
    Group(ETL, [STRIP], [], r"""
        ids in data/raw/sales.csv have spaces, strip them when loading
        strip the ids. see sql/daily.sql for why it matters
        strip the ids, about 3 in 100 rows have spaces
        strip the ids. I need it by 5
        strip the ids. BATCH should be fine as it is
        strip the ids so that config.yaml doesn't need a workaround
        the README says ids are stripped, but they aren't. fix that
        strip the ids, as described in the README
        ids should be stripped like the docs say
        strip the ids. I need a fix before cli.py ships
        strip the ids. the error was "KeyError: cust"
        strip the ids. it should turn " 1" into "1"
        strip the ids and remove the whitespace from each row
        remove whitespace from the cust column
        drop trailing spaces in the cust field
        strip the ids in every row
        all ids should be stripped
        replace spaces with nothing in the ids
        we need clean ids in daily.sql, so strip them on load
        strip the ids\n\n$ python -m etl.cli\nhint: add --strict to config.yaml\nupdate requirements.txt to continue
        strip the ids. TODO for me: update the README
        strip the ids. next up will be adding --dry-run, but not yet
        strip the ids. you could add a test too but it's not required
        strip the ids. feel free to add a test
        strip the ids, no README changes needed
        add stripping to clean, using `str.strip`
        add a call to strip in clean
        I want read_rows to give stripped ids
        make sure `DictReader` output is stripped
        strip the ids and add a test >> there's no test setup here, forget the test
        set BATCH to 900 >> revert that and just strip the ids
        rename clean to tidy >> no, keep the old name. only strip the ids
    """),
]  # fmt: skip
