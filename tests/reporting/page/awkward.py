MARKUP = '</script><!--<img src=x onerror="document.title=1"><b>bold</b>'
FACTS = f"𠮷😀甲持刀抢劫。{MARKUP}"
