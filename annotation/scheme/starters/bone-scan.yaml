# The question follows Coquet et al. 2019 (J Biomed Inform 94:103184). The guideline and lexicon are
# Goldnote's own, written by a language model and not validated on clinical notes: pilot them on yours.
questions:
  - name: Bone scan received
    prompt: Does this say that the patient received a bone scan?
guideline:
  body: |
    ## The task

    Answer **yes** only where the text says that this patient had a bone scan in the current work-up.
    For a sentence, judge that sentence; the rest of the note is there to make it clear. For a whole
    note, answer yes if any sentence in it earns a yes.

    | the text says | answer | example |
    |---|---|---|
    | it was done | yes | Bone scan was performed on Tuesday. |
    | it has a result, whatever the result | yes | Bone scan negative for metastases. |
    | it is ordered, planned or depends on something | no | Bone scan if the PSA rises. |
    | it was not done, or was declined | no | He declined a bone scan. |
    | it belongs to an earlier illness | no | Bone scan ten years ago for a fracture. |
    | it was someone else's | no | His brother had a bone scan. |
    | only the name | no | Imaging: bone scan. |

    ## Other tests

    A bone density (DEXA) scan, a PET-CT and a skeletal survey are not bone scans.
  passages:
    Bone scan received: |
      Yes if it was **done** or has a **result**, even a negative one. No if it is planned, declined,
      from an earlier illness, someone else's, or only named.
  glossary:
    DEXA: bone density scan, which is not a bone scan
    MDP: methylene diphosphonate, the tracer in a bone scan
    NM: nuclear medicine
    PSA: prostate-specific antigen
lexicon:
  terms:
    - target: Bone scan received
      answer: yes
      phrases: [bone scan, bone scans, bonescan, bone scintigraphy, bone scintigram, skeletal scintigraphy,
        NM bone, MDP scan, radionuclide bone imaging]
      exclusions: [DEXA bone scan, DXA bone scan]
  cues:
    - {phrase: underwent, axis: affirmed}
    - {phrase: had a, axis: affirmed}
    - {phrase: results of, axis: affirmed}
    - {phrase: seen on, axis: affirmed}
    - {phrase: was performed, axis: affirmed, action: backward}
    - {phrase: was done, axis: affirmed, action: backward}
    - {phrase: showed, axis: affirmed, action: backward}
    - {phrase: shows, axis: affirmed, action: backward}
    - {phrase: revealed, axis: affirmed, action: backward}
    - {phrase: was negative, axis: affirmed, action: backward}
    - {phrase: was positive, axis: affirmed, action: backward}
    # A scan with a negative result was still received.
    - {phrase: was negative, axis: negated, action: pseudo}
    - {phrase: negative bone scan, axis: negated, action: pseudo}
