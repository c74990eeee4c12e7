"""Small projects in several languages, for the wordings to be tried on."""

# ruff: noqa: E501

SHOP = {
    "shop/cart.py": (
        "import requests\n\nfrom shop import settings\n\n\ndef cart_total(items):\n"
        '    print("totalling")\n    return sum(item.price for item in items)\n\n\n'
        'def fetch_rates():\n    """Rates by currency."""\n    print("fetching")\n'
        "    return requests.get(settings.RATES_URL).json()\n\n\n"
        "def send_order(order):\n    return requests.post(\n        settings.ORDERS_URL, json=order\n    )\n"
    ),
    "shop/views.py": (
        "from shop.cart import cart_total\n\n\n"
        '@app.route("/cart")\n@login_required\ndef show_cart():\n    return cart_total([])\n\n\n'
        '@app.route("/orders")\ndef orders():\n    return "No orders"\n\n\n'
        '@app.route("/health")\ndef health():\n    return "ok"\n'
    ),
    "shop/settings.py": 'MAX_RETRIES = 3\nSESSION_TTL = 600  # seconds\nDEBUG = True\nPAGE_SIZE = 20\nCURRENCY = "USD"\n',
    "shop/legacy/export.py": "def old_export(rows):\n    return list(rows)\n",
    "migrations/0001_initial.py": "COLUMNS = ['id', 'cart_total']\n",
    "tests/test_cart.py": (
        "from shop.cart import cart_total\n\n\ndef test_total():\n    assert cart_total([BOOK, PEN]) == 12\n\n\n"
        "def test_empty():\n    assert cart_total([]) == 0\n"
    ),
    ".github/workflows/ci.yml": "jobs:\n  test:\n    steps:\n      - run: pip install .\n      - run: pytest\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "0.3.1"\ndependencies = ["requests>=2"]\n',
    "poetry.lock": "# locked\nrequests = 2\n",
    "README.md": "# Shop\n\nCall `cart_total(items)`. Use `old_export` for backups.\n",
    "CHANGELOG.md": "# Changes\n\n- Added cart_total and old_export.\n",
    "AGENTS.md": "Never push.\n",
}
WEB = {
    "src/api/client.ts": (
        "export const REQUEST_TIMEOUT_MS = 5000;\n\nexport async function getUser(id: string) {\n"
        "  console.log(id);\n  return fetch(`/users/${id}`, { credentials: 'include' });\n}\n\n"
        "export async function getTeam(id: string) {\n  console.log(id);\n  return fetch(`/teams/${id}`);\n}\n\n"
        "export async function getOrg(id: string) {\n  return fetch(`/orgs/${id}`);\n}\n"
    ),
    "src/components/Header.tsx": (
        'import { getUser } from "../api/client";\n\nexport function Header() {\n  getUser("me");\n'
        '  return <button className="btn-primary">Log in</button>;\n}\n'
    ),
    "src/api/client.test.ts": 'it("loads a user", async () => {\n  expect(await load()).toEqual({ id: 1 });\n});\n',
    "styles/main.css": (
        ":root {\n  --accent: #3366cc;\n}\n\n.btn-primary {\n  background: #3366cc;\n  padding: 8px;\n}\n\n"
        "body {\n  font-size: 14px;\n  max-width: 960px;\n}\n"
    ),
    "public/index.html": '<head>\n<title>Home</title>\n</head>\n<img src="a.png">\n<a href="pricing.html">Plans</a>\n<footer>2023</footer>\n',
    "public/about.html": '<head>\n<title>About</title>\n</head>\n<img src="b.png">\n<footer>2023</footer>\n',
    "public/pricing.html": "<head>\n<title>Plans</title>\n</head>\n<footer>2023</footer>\n",
    "locales/en.json": '{\n  "hello": "Hello"\n}\n',
    "locales/de.json": '{\n  "hello": "Hallo"\n}\n',
    "locales/fr.json": '{\n  "hello": "Salut"\n}\n',
    "package.json": '{\n  "scripts": {\n    "test": "jest"\n  },\n  "dependencies": {\n    "react": "^18.0.0"\n  }\n}\n',
    "package-lock.json": "{}\n",
    "README.md": "# Web\n",
}
SERVICE = {
    "cmd/server/main.go": (
        'package main\n\nvar port = flag.Int("port", 8080, "port")\nvar legacy = flag.Bool("legacy-auth", false, "")\n\n'
        "func main() {\n\tsrv := &http.Server{ReadTimeout: 5 * time.Second}\n\tstore.OpenDB()\n}\n"
    ),
    "internal/store/store.go": "package store\n\nconst maxConns = 10\n\n// OpenDB connects.\nfunc OpenDB() error {\n\treturn nil\n}\n",
    "internal/api/handlers.go": (
        "package api\n\nfunc ListUsers(w http.ResponseWriter, r *http.Request) {\n\twrite(w)\n}\n\n"
        "func GetUser(w http.ResponseWriter, r *http.Request) {\n\twrite(w)\n}\n\n"
        "func DeleteUser(w http.ResponseWriter, r *http.Request) {\n\twrite(w)\n}\n"
    ),
    "internal/store/store_test.go": (
        'package store\n\nfunc TestOpen(t *testing.T) {\n\tif got := count(); got != 4 {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n'
    ),
    "docker-compose.yml": (
        "services:\n  web:\n    image: app:1.2\n  worker:\n    image: app:1.2\n  db:\n    image: postgres:15\n"
    ),
    "config/dev.ini": "[server]\nworkers = 2\nlog_level = debug\n\n[cache]\nttl = 60\n",
    "config/prod.ini": "[server]\nworkers = 8\nlog_level = info\n\n[cache]\nttl = 60\n",
    "db/schema.sql": "CREATE TABLE users (\n  id INT,\n  fullname TEXT\n);\n",
    "db/queries.sql": "SELECT fullname FROM users;\n",
    "Dockerfile": "FROM golang:1.21\nEXPOSE 8080\n",
    "Makefile": "build:\n\tgo build ./...\n\ntest:\n\tgo test ./...\n",
    "go.mod": "module example.com/svc\n\ngo 1.21\n",
    "docs/usage.md": "# Usage\n\nPass `--legacy-auth` for old clients.\n\nSee [tuning](#tuning).\n\n## Tuning\n\nMore workers.\n",
}
MIXED = {
    "Cargo.toml": '[package]\nname = "tool"\nversion = "0.1.0"\n\n[dependencies]\nserde = "1"\n',
    "src/lib.rs": (
        "const BUFFER_SIZE: usize = 1024;\n\npub fn parse_line(s: &str) -> u32 {\n    s.parse().unwrap()\n}\n\n"
        "pub fn parse_all(s: &str) -> u32 {\n    parse_line(s.lines().next().unwrap())\n}\n\n"
        '#[cfg(test)]\nmod tests {\n    #[test]\n    fn parses() {\n        assert_eq!(number("7"), 7);\n    }\n}\n'
    ),
    "pom.xml": "<project>\n<dependencies>\n</dependencies>\n</project>\n",
    "src/main/java/app/OrderService.java": (
        "class OrderService {\n    static final int MAX_ITEMS = 50;\n\n    public int computeFee(int n) {\n        return n;\n    }\n}\n"
    ),
    "src/main/java/app/Checkout.java": "class Checkout {\n    int pay() {\n        return orders.computeFee(1);\n    }\n}\n",
    "src/test/java/app/OrderServiceTest.java": (
        "class OrderServiceTest {\n    @Test\n    void fee() {\n        assertEquals(3, fee(2));\n    }\n}\n"
    ),
    "Gemfile": 'gem "rails"\n',
    "app/models/user.rb": 'class User\n  ROLES = %w[admin editor guest]\n\n  def greeting\n    "Hi"\n  end\nend\n',
    "app/views/home.erb": "<%= user.greeting %>\n",
    "spec/user_spec.rb": 'describe User do\n  it "greets" do\n    expect(hello).to eq("Hi")\n  end\nend\n',
    "docs/roles.md": "| Role | May |\n|---|---|\n| admin | all |\n| guest | read |\n",
}  # fmt: skip
