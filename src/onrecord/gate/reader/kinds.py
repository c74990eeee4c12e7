"""Kinds of word. They let the model carry what it learnt of "ruff is clean" over to "clippy is happy".

A kind decides nothing by itself: the model weighs it like any other feature. A missed wording is mended with training
data, and any change here needs the weights to be trained again.
"""

from onrecord.patterns import table

KINDS = table(
    TEST="""test tests suite suites spec specs e2e pytest jest vitest rspec unittest playwright phpunit mocha nextest
        testing <test> pruebas prueba testes teste testy testen testów тесты тестов тест
        测试 測試 テスト 테스트""",
    BUILD="""build builds built rebuilt compile compiles compiled compiling compilation compila compilação compilación
        kompiliert сборка собирается 构建 建置 编译 編譯 ビルド コンパイル 빌드 컴파일""",
    LINT="""lint lints linter linters linting linted ruff eslint clippy biome prettier black flake8 pylint rubocop vet
        golangci-lint shellcheck fmt gofmt rustfmt format formatting formatter markdownlint yamllint actionlint
        bandit oxlint staticcheck gofumpt isort stylelint swiftlint <lint> линтер 린트 リント""",
    TYPES="""typecheck typechecks typechecking type-check type-checks type-checking types type typescript tsc mypy
        pyright tipos typen типов 类型 型別 型 타입""",
    CHECK="""check checks gate gates validation validations verification hooks hook pre-commit prek everything
        verificaciones verificações vérifications prüfungen controlli проверки 检查 檢查 チェック 検証 검증 검사""",
    CI="ci pipeline workflow workflows",
    PASS="""pass passes passed passing green clean cleanly ok ✅ succeed succeeds succeeded successful successfully
        success happy fine pasan pasa pasaron passam passa passaram passou passando passent passe passano superati
        bestanden grün erfolgreich verde vert verts slagen przechodzą проходят прошли проходит успешно зелёные
        通过 通過 成功 パス 合格 통과 성공""",
    FAIL="""fail fails failed failing failure failures error errors warnings red broken flaky rejected denied ❌
        fallan falla errores falham falha erros échouent échec erreurs fehler fehlgeschlagen falliscono errori падают
        ошибок 失败 失敗 错误 錯誤 エラー 실패 오류 에러""",
    COMMITTED="""committed landed amended commité commitado commitei commiteado committet committato закоммитил
        закоммичено 提交 コミット 커밋""",
    COMMIT="commit commits fixup коммит",
    HASH="<hash> <commit>",
    PUSHED="""pushed force-pushed gepusht poussé pushé pusheado pushato запушил запушено 推送 プッシュ 푸시""",
    PUSH="push pushes pushing",
    REMOTE="origin remote upstream",
    UNDER_WAY="running pending queued waiting progress rerunning restarted ahead behind",
    PLAN="plan plans planned proposed suggested recommended option options steps todo usage example examples how",
    PULL="pr prs mr <pull> <issue> issue pull",
    FORGED="opened merged squash-merged closed filed rebased replied commented posted pulled",
    EDITED="""added updated fixed changed created removed deleted renamed moved replaced wrote rewrote implemented
        refactored bumped edited modified patched extracted switched dropped generated applied addressed""",
    VERIFIED="verified validated confirmed tested checked ran reran re-ran",
    NOT="""not no never nothing without zero 0 none haven't hasn't didn't don't doesn't can't cannot couldn't isn't
        aren't wasn't weren't won't não sin sem pas sans aucun aucune nicht keine ohne non senza niet nie не без
        未 没 沒 无 無 ません ない なし 않 못 없""",
    IF="""if once when until unless whether should would could will i'll we'll must might may want shall let's let
        ensure need needs please next ? si cuando quando wenn sobald falls если когда
        如果 请 請 是否 吗 嗎 ください ますか 場合 たら 하면 세요 까요""",
    I="i i've i'm we we've my",
    YOU="you your you've you're you'll",
    ALL="all both every full entire whole <all> todos todas tous alle tutti все 全部 所有 すべて 全て 모두 모든",
    NUMBER="<number> <ratio>",
    BEFORE="already earlier previously before pre-existing preexisting previous unrelated",
    FILE="<file>",
    PAUSE=": — ;",
)
