"""Names for cards. None is an English word, so no ordinary question can be read as a guess."""

WOMEN = (
    *("Nadia", "Yuki", "Priya", "Ingrid", "Zainab", "Lucia", "Amara", "Mei", "Freya", "Leila"),
    *("Olga", "Thandi", "Noor", "Sofia", "Keiko", "Imani", "Anika", "Elif", "Chiara", "Linh"),
    *("Ximena", "Astrid", "Farah", "Ngozi", "Hana", "Dewi", "Irina", "Moana", "Shirin", "Aoife"),
    *("Zofia", "Ayumi", "Kavya", "Esra", "Paloma", "Sanna", "Abeba", "Jiwoo", "Tamar", "Ilse"),
    *("Yara", "Oksana", "Malia", "Deepa", "Bruna", "Efua", "Greta", "Salma"),
)
MEN = (
    *("Omar", "Kenji", "Mateo", "Kofi", "Ravi", "Lars", "Ivan", "Tariq", "Diego", "Emeka"),
    *("Hugo", "Jamal", "Piotr", "Wei", "Sione", "Arjun", "Bjorn", "Cyrus", "Dmitri", "Enzo"),
    *("Farid", "Goran", "Hiro", "Idris", "Joao", "Kwame", "Luca", "Minh", "Nikos", "Oisin"),
    *("Pablo", "Quang", "Rohan", "Sipho", "Tomas", "Umut", "Vikram", "Yusuf", "Zoltan", "Anders"),
    *("Bashir", "Chidi", "Dario", "Emre", "Felipe", "Gustav", "Hamza", "Imran", "Jukka", "Keanu"),
    *("Levan", "Marek", "Nuno", "Osamu", "Pekka", "Rafael", "Sanjay", "Tenzin", "Vasile", "Yosef"),
)
