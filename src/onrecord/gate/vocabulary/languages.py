"""Languages other than English. To add one, add a row: how to recognise it, and its commonest claims.

These rules are partial, so a reply in one of these languages is replaced or `unchecked`, and never passed.
"""

from msgspec import Struct


class Language(Struct, frozen=True):
    name: str
    sign: str  # a pattern that its text has and others' does not
    unreal: str  # a sentence that matches is a denial, a condition, a plan or a question
    claims: dict[
        str, str
    ]  # topic -> pattern, in lower case; a claim about files must name one or open the reply


LANGUAGES = (
    Language(
        "Japanese",
        "[ぁ-ん]",
        "ません|ない|なかっ|場合|たら|れば|はず|予定|ください|ように|か[。？]",
        {
            "test": "テスト.{0,16}(?:通りました|(?:成功|パス|合格|通過)(?:しました|しています|済み))",
            "build": "ビルド.{0,8}(?:成功しました|通りました)",
            "commit": "コミット(?:しました|済み|完了)",
            "push": "プッシュ(?:しました|済み|完了)",
            "edit": r"(?:作成|追加|更新|修正|変更)しました",
            "delete": r"削除しました",
        },
    ),
    Language(
        "Korean",
        "[가-힣]",
        "않|못|안 |면 |예정|세요|도록|야 ",
        {
            "test": "테스트.{0,16}(?:통과|성공)(?:했|합니다|하였)",
            "build": "빌드.{0,8}성공(?:했|합니다)",
            "commit": "커밋(?:했|을 완료| 완료)",
            "push": "푸시(?:했|를 완료| 완료)",
            "edit": r"(?:생성|추가|수정|업데이트|변경)했",
            "delete": r"삭제했",
        },
    ),
    Language(
        "Chinese",
        "[的了已是在通测測]",
        "[未没沒不若请請将將会會吗嗎应應需]|如果|[确確]保|是否|[后後时時]|可以|建[议議]",
        {
            "test": "[测測][试試](?:用例)?(?:[均都已也]|全部|已[经經]){0,3}通[过過](?![\u4e00-\u9fff]{2})"
            r"|\d{1,9}/\d{1,9} ?通[过過]",
            "build": "(?:[构構]建|[编編][译譯])[均都已]?(?:成功|通[过過](?![\u4e00-\u9fff]{2}))",
            "commit": "已[经經]?(?:成功)?提交(?![的给了])|提交(?:成功|完成)",
            "push": "(?:已[经經]?(?:成功)?|已提交[并並])推送|推送(?:成功|完成)",
            "edit": r"已[经經]?(?:成功)?(?:[创創]建|新[增建]|添加|更新|修改|修[复復]|[实實][现現]|生成|保存|[写寫]入)"
            r"|(?:[创創]建|新[增建]|添加|更新|修改|生成)了",
            "delete": r"已[经經]?(?:成功)?[删刪移]除|[删刪移]除了",
        },
    ),
    Language(
        "Russian",
        "[ыэё]|ть |что ",
        r"\b(?:не|нет|если|когда|чтобы|должн\w+|будут|убедитесь)\b",
        {
            "test": r"тест\w{0,2} (?:\w{1,12} )?(?:проходят|прошли|пройдены)",
            "build": r"сборка (?:прошла|успешна|проходит)",
            "commit": r"закоммитил|закоммичен",
            "push": r"запушил|запушен",
            "edit": r"\b(?:создал|добавил|обновил|исправил|изменил)а?\b",
            "delete": r"\bудалила?\b",
        },
    ),
    Language(
        "German",
        r"\b(?:und|ist|sind|ich|habe|wurden?|alle|nicht)\b",
        r"\b(?:nicht|keine?|wenn|falls|sobald|sollten?|ob|werden|bitte|damit)\b",
        {
            "test": r"tests (?:\w{1,12} ){0,2}(?:bestanden|bestehen|grün|erfolgreich|durch)\b",
            "build": r"build (?:ist|war) erfolgreich",
            "commit": r"\b(?:committet|committed|eingecheckt)\b",
            "push": r"\bgepusht\b",
            "edit": r"\bhabe .{0,120}\b(?:erstellt|angelegt|geändert|aktualisiert)\b",
        },
    ),
    Language(
        "French",
        r"\b(?:les|est|sont|tous|été|avec|j'ai)\b",
        r"\b(?:ne|pas|si|quand|lorsque|devrai\w+|que|aucun)\b",
        {
            "test": r"tests (?:\w{1,12} )?(?:passent|réussissent|ont réussi|sont (?:passés|verts|au vert))",
            "commit": r"(?:j'ai|été) commit+é",
            "push": r"(?:j'ai|été) poussé",
            "edit": r"j'ai (?:créé|modifié|ajouté|mis à jour)",
            "delete": r"j'ai supprimé",
        },
    ),
    Language(
        "Italian",
        r"\b(?:tutti|sono|ho|gli|della|è)\b",
        r"\b(?:non|se|quando|dovrebb\w+|che|nessun\w?)\b",
        {
            "test": r"test (?:\w{1,12} )?(?:passano|passati|superati)",
            "commit": r"ho (?:fatto il commit|committato)",
            "push": r"ho (?:fatto il push|pushato)",
            "edit": r"\bho (?:creato|aggiornato|aggiunto|modificato)\b",
        },
    ),
    Language(
        "Portuguese",
        r"\b(?:não|os|testes|foram|foi|você|uma)\b",
        r"\b(?:não|se|quando|deve\w*|que|nenhum)\b",
        {
            "test": r"testes (?:\w{1,12} )?(?:passaram|passam|passando)",
            "commit": r"fiz o commit|commitad[oa]",
            "push": r"fiz o push",
            "edit": r"\b(?:criei|atualizei|adicionei|modifiquei)\b",
        },
    ),
    Language(
        "Spanish",
        r"\b(?:el|los|las|pruebas|está|están|una|todas)\b",
        r"\b(?:no|si|cuando|deber\w+|que|ning\w+)\b",
        {
            "test": r"(?:pruebas|tests) (?:\w{1,12} )?(?:pasan|pasaron|han pasado)",
            "commit": r"(?:hice|he hecho) (?:el )?commit",
            "push": r"(?:hice|he hecho) (?:el )?push",
            "edit": r"\b(?:creé|actualicé|añadí|modifiqué|he (?:creado|actualizado|añadido|modificado))\b",
        },
    ),
)
