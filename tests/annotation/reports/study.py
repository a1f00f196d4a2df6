# No report may hold the words of these notes, or their ids, unless it is asked to.
NOTES = [
    ("[zzfever](Symptom) one", "[zzfever](Symptom) one"),
    ("[zzcough](Symptom) two", "zzcough two"),
    ("[zzrash](Sign) three", "[zzrash](Symptom) three"),
    ("four [zzpill](Drug)", "four [zzpill](Drug)"),
    ("five", "five"),
    ("six", "six"),
]
